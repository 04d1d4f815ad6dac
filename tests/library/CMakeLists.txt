kernlap_add_tests(library SOURCES host_tools_test.cpp stages_in_a_trace_test.cpp LIBRARIES kernlap::kernlap)
if(WIN32)
  target_sources(library_test PRIVATE windows_clock_test.cpp)
  set_source_files_properties(windows_clock_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# The programs of tests/end_to_end/test_timers.py.
if(KERNLAP_LINUX)
  foreach(program global_objects timer_checks)
    add_executable(${program} ${program}.cpp)
    target_link_libraries(${program} PRIVATE example_opencl kernlap::kernlap)
    add_dependencies(end_to_end ${program})
  endforeach()
endif()

# Against the stand-ins. The programs link them, so the library finds them already loaded.
if(TARGET scripted_cuda AND TARGET scripted_hip)
  kernlap_add_tests(stream_markers SOURCES stream_markers_test.cpp LIBRARIES kernlap::kernlap cuda_headers scripted_cuda scripted_hip)
  target_compile_definitions(stream_markers_test PRIVATE __HIP_PLATFORM_AMD__)
endif()
if(TARGET scripted_hip)
  kernlap_add_tests(hip_streams SOURCES hip_streams_test.cpp LIBRARIES kernlap::kernlap scripted_hip)
  target_compile_definitions(hip_streams_test PRIVATE __HIP_PLATFORM_AMD__)
endif()
