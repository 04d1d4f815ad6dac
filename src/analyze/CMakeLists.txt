kernlap_add_folder(
  analyze
  SOURCES batch_filter.cpp findings/findings.cpp summary_builder.cpp timeline/interval_union.cpp
          timeline/sweep.cpp timeline/unrecorded_stretches.cpp totals/distribution.cpp totals/event_totals.cpp
          totals/totals_accumulator.cpp totals_codec.cpp trace_files.cpp trace_set.cpp warnings.cpp
  USES klap
  LIBRARIES fmt::fmt outside::protozero)
