kernlap_add_tests(record SOURCES ring_test.cpp control_test.cpp LIBRARIES kernlap_record kernlap_runtime)
