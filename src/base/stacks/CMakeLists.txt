# What it takes to read a stack, both from inside a program and from outside.
kernlap_add_folder(
  base_stacks
  SOURCES memory_map.cpp module_image.cpp process_memory.cpp python_code.cpp unwind_table.cpp
  USES base)
