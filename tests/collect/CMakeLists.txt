kernlap_add_tests(
  collect
  SOURCES activity_join_test.cpp command_join_test.cpp device_clock_test.cpp range_join_test.cpp ring_decoder_test.cpp
          zone_stack_test.cpp
  LIBRARIES kernlap_collect)
