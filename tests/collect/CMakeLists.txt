kernlap_add_tests(
  collect
  SOURCES activity_join_test.cpp device_clock_test.cpp ring_decoder_test.cpp
  LIBRARIES kernlap_collect)
