kernlap_add_tests(timing SOURCES host_tools_test.cpp LIBRARIES kernlap::kernlap)
if(WIN32)
  target_sources(timing_test PRIVATE windows_clock_test.cpp)
  set_source_files_properties(windows_clock_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# Against the stand-ins. The programs link them, so the library finds them already loaded.
if(TARGET scripted_cuda AND TARGET scripted_hip)
  kernlap_add_tests(stream_markers SOURCES stream_markers_test.cpp LIBRARIES kernlap::kernlap cuda_headers scripted_cuda scripted_hip)
  target_compile_definitions(stream_markers_test PRIVATE __HIP_PLATFORM_AMD__)
endif()
