kernlap_add_tests(model SOURCES builder_test.cpp extent_test.cpp LIBRARIES kernlap_model)
