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

# These run for every byte or event of a trace. In the folder's large unit, GCC's budget for inlining
# runs out before it reaches them.
set_source_files_properties(foreign/text.cpp json/record.cpp pytorch/reader.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# RapidJSON then scans 16 bytes at a time. It reads on to the end of an aligned block, which sanitizers reject.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT KERNLAP_SANITIZE MATCHES address)
  set_source_files_properties(json/record.cpp PROPERTIES COMPILE_DEFINITIONS "RAPIDJSON_SSE2;RAPIDJSON_NAMESPACE=rapidjson_sse2")
endif()
