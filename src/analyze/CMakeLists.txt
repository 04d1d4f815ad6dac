kernlap_add_folder(
  analyze
  SOURCES comparison.cpp statistics.cpp timings.cpp
          coverage.cpp distribution.cpp findings.cpp summary_builder.cpp sweep.cpp tallier.cpp
          tally.cpp totals_codec.cpp trace_set.cpp units.cpp warnings.cpp
          batch_filter.cpp trace_files.cpp unrecorded_stretches.cpp
  USES trace
  LIBRARIES fmt::fmt outside::nlohmann_json outside::protozero)
