kernlap_add_folder(
  analyze
  SOURCES findings/findings.cpp summary_builder.cpp timeline/interval_union.cpp
          timeline/sweep.cpp timeline/unrecorded_stretches.cpp totals/distribution.cpp totals/event_totals.cpp
          totals/totals_accumulator.cpp totals/stored_totals.cpp warnings.cpp
  USES model
  LIBRARIES fmt::fmt)
