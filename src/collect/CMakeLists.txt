kernlap_add_folder(
  collect
  SOURCES activity_join.cpp assembler.cpp catalog_builder.cpp clock_line.cpp collector.cpp command_join.cpp
          definition_table.cpp device_clock.cpp process_reader.cpp range_join.cpp range_timeline.cpp
          recording_window.cpp ring_decoder.cpp ring_decoder_zones.cpp site_pool.cpp tick_converter.cpp
          trace_file.cpp unrecorded_time.cpp zone_stack.cpp
  USES klap record
  LIBRARIES fmt::fmt)
if(KERNLAP_LINUX)
  target_sources(kernlap_collect PRIVATE session.cpp)
endif()
