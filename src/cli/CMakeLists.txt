add_executable(
  kernlap_cli
  agents.cpp command_line.cpp doctor.cpp export.cpp main.cpp output_name.cpp pause.cpp progress_line.cpp
  reading_options.cpp report.cpp run.cpp summary_file.cpp top.cpp values.cpp)
target_link_libraries(kernlap_cli PRIVATE kernlap_collect kernlap_report kernlap_vendors CLI11::CLI11 fmt::fmt)
set_target_properties(kernlap_cli PROPERTIES OUTPUT_NAME kernlap)
add_dependencies(kernlap_cli kernlap_opencl kernlap_preload)
# The parser is a large header, and runs once.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(agents.cpp PROPERTIES COMPILE_DEFINITIONS KERNLAP_BIN_TO_LIB="${bin_to_lib}")
