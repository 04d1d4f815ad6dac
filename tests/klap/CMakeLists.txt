kernlap_add_tests(klap SOURCES klap_test.cpp LIBRARIES kernlap_klap)
