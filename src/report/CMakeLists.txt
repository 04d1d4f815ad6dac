# What the library needs too.
kernlap_add_folder(
  report_text
  SOURCES document.cpp output.cpp short_names.cpp stage_tables.cpp summary_document.cpp summary_json.cpp
          text.cpp
  USES analyze platform
  LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)

kernlap_add_folder(
  report
  SOURCES chrome_timeline.cpp event_columns.cpp events_csv.cpp folded_stacks.cpp perfetto_timeline.cpp
          sqlite_export.cpp summary_csv.cpp timeline.cpp
  USES report_text
  LIBRARIES fmt::fmt nlohmann_json::nlohmann_json protozero SQLite::SQLite3)
