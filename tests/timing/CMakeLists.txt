kernlap_add_tests(timing SOURCES host_tools_test.cpp LIBRARIES kernlap::kernlap)

# Against the stand-ins. The programs link them, so the library finds them already loaded.
if(TARGET scripted_cuda AND TARGET scripted_hip)
  kernlap_add_tests(stream_markers SOURCES stream_markers_test.cpp LIBRARIES kernlap::kernlap cuda_headers scripted_cuda scripted_hip)
  target_compile_definitions(stream_markers_test PRIVATE __HIP_PLATFORM_AMD__)
endif()
