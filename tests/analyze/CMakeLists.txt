kernlap_add_tests(analyze SOURCES analyze_test.cpp LIBRARIES kernlap_analyze)
