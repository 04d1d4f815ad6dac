# A target of its own, so that only the kernlap program links a reader of debug information.
kernlap_add_folder(
  collect_host
  SOURCES cpu_timer.cpp debug_info.cpp elf_file.cpp file_symbolizer.cpp function_names.cpp host_sampler.cpp
          machine_code.cpp sampled_process.cpp sampled_thread.cpp stack_walker.cpp
  USES base_stacks collect
  LIBRARIES fmt::fmt outside::libdw outside::xxhash)
