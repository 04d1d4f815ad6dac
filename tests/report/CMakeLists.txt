kernlap_add_tests(report SOURCES text_test.cpp LIBRARIES kernlap_report_text)
