kernlap_add_tests(report SOURCES layout_test.cpp page_test.cpp text_test.cpp LIBRARIES kernlap_report_page outside::nlohmann_json)
