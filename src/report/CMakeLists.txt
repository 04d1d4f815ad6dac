# What the library needs too.
kernlap_add_folder(
  report_text
  SOURCES cause_json.cpp
          cause_tables.cpp
          cells.cpp
          device_tables.cpp
          document.cpp
          figures_json.cpp
          host_tables.cpp
          lead.cpp
          rank_tables.cpp
          row_labels.cpp
          row_order.cpp
          short_names.cpp
          shown_part.cpp
          stage_tables.cpp
          summary_document.cpp
          summary_json.cpp
          table_limits.cpp
          zone_lines.cpp
          zone_tables.cpp
  USES analyze
  LIBRARIES fmt::fmt outside::nlohmann_json)

if(NOT KERNLAP_BUILD_TOOLS)
  return()
endif()

# What benchmark programs need too.
set(page_assets ${CMAKE_CURRENT_BINARY_DIR}/page_assets.cpp)
include(web/embed.cmake)
kernlap_add_folder(
  report_page
  SOURCES bench_formats.cpp bench_page.cpp document_json.cpp formats.cpp page.cpp page_details.cpp summary_page.cpp ${page_assets}
  USES compare report_text
  LIBRARIES fmt::fmt outside::nlohmann_json)

kernlap_add_folder(
  report
  SOURCES comparison_document.cpp comparison_json.cpp comparison_page.cpp comparison_summary.cpp summary_csv.cpp
  USES report_page
  LIBRARIES fmt::fmt outside::nlohmann_json)

# The timeline and the flame graph of a trace's page.
kernlap_add_folder(
  report_timeline
  SOURCES timeline/exhibits.cpp
          timeline/flame_graph.cpp
          timeline/gatherer.cpp
          timeline/page_reading.cpp
          timeline/run_legend.cpp
          timeline/search.cpp
          timeline/slice_store.cpp
          timeline/timeline_json.cpp
  USES report_text
  LIBRARIES fmt::fmt outside::nlohmann_json)
