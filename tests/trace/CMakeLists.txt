kernlap_add_tests(trace SOURCES trace_test.cpp LIBRARIES kernlap_trace)
