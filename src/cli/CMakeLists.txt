add_executable(
  kernlap_cli
  agents.cpp bench.cpp compare.cpp doctor.cpp export.cpp kernel_arguments.cpp main.cpp manual.cpp open.cpp output_name.cpp
  pause.cpp reading_options.cpp report.cpp run.cpp summary_file.cpp top.cpp)
target_link_libraries(kernlap_cli PRIVATE kernlap_collect kernlap_cupti_search kernlap_harness kernlap_report fmt::fmt)
set_target_properties(kernlap_cli PROPERTIES OUTPUT_NAME kernlap)
add_dependencies(kernlap_cli kernlap_agents)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(agents.cpp PROPERTIES COMPILE_DEFINITIONS KERNLAP_BIN_TO_LIB="${bin_to_lib}")
