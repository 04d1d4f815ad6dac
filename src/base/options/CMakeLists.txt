kernlap_add_folder(
  base_options
  SOURCES command_line.cpp progress_line.cpp values.cpp
  USES base_text
  LIBRARIES outside::CLI11 fmt::fmt)
# The parser is a large header, and runs once. But its copies of the standard library's templates may be
# the ones that the linker keeps for the whole program, so it is optimised a little.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
