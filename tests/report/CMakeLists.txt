kernlap_add_tests(report SOURCES layout_test.cpp text_test.cpp LIBRARIES kernlap_report_text)
