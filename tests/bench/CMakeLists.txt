kernlap_add_tests(
  tuning
  SOURCES expression_test.cpp output_check_test.cpp race_test.cpp space_test.cpp
  LIBRARIES kernlap_tuning)
