kernlap_add_folder(
  import
  SOURCES batch_filter.cpp formats.cpp growing_trace.cpp gzip_decoder.cpp input_file.cpp klap_format.cpp
          read_ahead.cpp run_receiver.cpp time_axis.cpp trace_files.cpp trace_set.cpp
          database/database.cpp database/database_format.cpp
          foreign/cataloguer.cpp foreign/csv_table.cpp foreign/gathered_trace.cpp foreign/health.cpp
          foreign/linker.cpp foreign/names.cpp foreign/open_ranges.cpp foreign/stream_order.cpp foreign/text.cpp
          json/chrome_format.cpp json/record.cpp json/repair.cpp json/walker.cpp
          nsight/report_format.cpp nsight/tables.cpp
          pytorch/operator_costs.cpp pytorch/reader.cpp
          rocprof/csv_format.cpp rocprof/json_format.cpp rocprof/records.cpp rocprof/tables.cpp
          xla/events.cpp xla/json_reader.cpp xla/xplane_format.cpp
  USES base_text klap
  LIBRARIES fmt::fmt outside::protozero outside::rapidjson outside::utf8proc outside::zlib SQLite::SQLite3
            Threads::Threads)
