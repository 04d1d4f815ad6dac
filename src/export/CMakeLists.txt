kernlap_add_folder(
  export
  SOURCES chrome_timeline.cpp database.cpp event_columns.cpp events_csv.cpp folded_stacks.cpp
          formats.cpp perfetto_timeline.cpp sqlite_export.cpp sqlite_summary.cpp timeline.cpp
          timeline_insights.cpp
  USES analyze
  LIBRARIES fmt::fmt outside::protozero outside::rapidjson SQLite::SQLite3)
