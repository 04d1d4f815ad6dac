kernlap_add_tests(trace SOURCES trace_test.cpp LIBRARIES kernlap_trace)
if(KERNLAP_LINUX)
  target_sources(trace_test PRIVATE demangle_test.cpp)
endif()
