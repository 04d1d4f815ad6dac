kernlap_add_folder(
  analyze
  SOURCES findings/findings.cpp
          findings/review.cpp
          findings/rules/builds_dominate.cpp
          findings/rules/device_imbalance.cpp
          findings/rules/device_underused.cpp
          findings/rules/host_busy.cpp
          findings/rules/pageable_memory.cpp
          findings/rules/rank_imbalance.cpp
          findings/rules/repeated_builds.cpp
          findings/rules/short_kernels.cpp
          findings/rules/slow_first_launch.cpp
          findings/rules/slowing_kernel.cpp
          findings/rules/tiny_transfers.cpp
          findings/rules/transfers_dominate.cpp
          findings/rules/two_speeds.cpp
          findings/rules/wait_per_launch.cpp
          findings/uneven_load.cpp
          merging/merged_devices.cpp
          merging/merged_rows.cpp
          merging/run_row.cpp
          merging/zone_tree.cpp
          summary_builder.cpp
          timeline/interval_union.cpp
          timeline/ordered_stream.cpp
          timeline/recorded_time.cpp
          timeline/timeline.cpp
          totals/distribution.cpp
          totals/event_totals.cpp
          totals/stored_totals.cpp
          totals/totals_accumulator.cpp
          totals/totals_key.cpp
          warnings.cpp
  USES model
  LIBRARIES fmt::fmt)
