kernlap_add_tests(
  analyze
  SOURCES analyze_test.cpp causes_test.cpp figures_test.cpp findings_test.cpp merging_test.cpp passes_test.cpp recorded_time_test.cpp
          rules_test.cpp
  LIBRARIES kernlap_analyze kernlap_import)
