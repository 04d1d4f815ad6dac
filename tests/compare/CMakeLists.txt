kernlap_add_tests(
  compare
  SOURCES comparison_test.cpp inputs_test.cpp
  LIBRARIES kernlap_compare outside::nlohmann_json)
