add_executable(kernlap_cli compare.cpp export.cpp import.cpp main.cpp manual.cpp reading_options.cpp report.cpp top.cpp)
target_link_libraries(kernlap_cli PRIVATE kernlap_base_options kernlap_export kernlap_import kernlap_report kernlap_report_timeline
                                          fmt::fmt)
set_target_properties(kernlap_cli PROPERTIES OUTPUT_NAME kernlap)
if(WIN32)
  target_sources(kernlap_cli PRIVATE ${PROJECT_SOURCE_DIR}/src/base/windows/utf8.rc)
endif()
if(NOT KERNLAP_LINUX)
  target_sources(kernlap_cli PRIVATE needs_linux.cpp)
  return()
endif()

target_sources(
  kernlap_cli PRIVATE agents.cpp bench.cpp compare_programs.cpp compared_program.cpp doctor.cpp isolated_check.cpp open.cpp
                      output_name.cpp pause.cpp run.cpp stray_processes.cpp summary_file.cpp)
target_link_libraries(kernlap_cli PRIVATE kernlap_collect kernlap_collect_host kernlap_harness kernlap_tuning)
add_dependencies(kernlap_cli kernlap_agents)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(agents.cpp PROPERTIES COMPILE_DEFINITIONS KERNLAP_BIN_TO_LIB="${bin_to_lib}")
