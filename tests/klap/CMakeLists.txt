kernlap_add_tests(
  klap
  SOURCES backlog_test.cpp klap_test.cpp later_release_test.cpp window_test.cpp
  LIBRARIES kernlap_klap)
