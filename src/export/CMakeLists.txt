kernlap_add_folder(
  export
  SOURCES chrome_timeline.cpp event_columns.cpp events_csv.cpp folded_stacks.cpp perfetto_timeline.cpp
          sqlite_export.cpp timeline.cpp
  USES report_text
  LIBRARIES fmt::fmt outside::nlohmann_json outside::protozero SQLite::SQLite3)
