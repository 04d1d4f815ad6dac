# The layer that the OpenCL loader loads.
add_library(
  kernlap_opencl MODULE
  agent/callbacks.cpp agent/command_hooks.cpp agent/extension_hooks.cpp agent/layer.cpp agent/memory_hooks.cpp agent/objects.cpp agent/pending_commands.cpp agent/poller.cpp
  agent/program_hooks.cpp agent/queue_hooks.cpp agent/wait_hooks.cpp)
target_link_libraries(kernlap_opencl PRIVATE kernlap_record kernlap_runtime outside::opencl_headers outside::xxhash)
kernlap_make_agent(kernlap_opencl)

# Puts the layer in place where the loader has no layers. Every process of a run loads it, so it
# needs only libc. No sanitizer may wrap it: its dlsym must end in a tail call.
add_library(kernlap_preload MODULE preload/elf_image.cpp preload/library_watch.cpp preload/preload.cpp
                                   preload/stand_ins.cpp)
target_include_directories(kernlap_preload PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kernlap_preload PRIVATE outside::opencl_headers ${CMAKE_DL_LIBS})
target_compile_options(kernlap_preload PRIVATE -O2 -fno-sanitize=all -fno-exceptions)
target_link_options(kernlap_preload PRIVATE -fno-sanitize=all)
kernlap_make_agent(kernlap_preload)

add_dependencies(kernlap_agents kernlap_opencl kernlap_preload)
