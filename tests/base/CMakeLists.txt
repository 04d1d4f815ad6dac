kernlap_add_tests(base SOURCES demangle_test.cpp LIBRARIES kernlap_base_text)
