kernlap_add_tests(
  collect
  SOURCES dependencies_test.cpp device_clock_test.cpp range_join_test.cpp ring_decoder_test.cpp tick_converter_test.cpp
          work_join_test.cpp zone_stack_test.cpp
  LIBRARIES kernlap_collect)
if(TARGET kernlap_collect_host)
  target_sources(collect_test PRIVATE function_names_test.cpp)
  target_link_libraries(collect_test PRIVATE kernlap_collect_host)
endif()
