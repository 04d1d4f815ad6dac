kernlap_add_tests(
  analyze
  SOURCES analyze_test.cpp findings_test.cpp merging_test.cpp recorded_time_test.cpp
  LIBRARIES kernlap_compare)
