if(TARGET kernlap_import)
  kernlap_add_tests(import SOURCES formats_test.cpp operator_costs_test.cpp windows_test.cpp LIBRARIES kernlap_import)
endif()
