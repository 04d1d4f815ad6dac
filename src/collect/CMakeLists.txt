kernlap_add_folder(
  collect
  SOURCES activity_join.cpp assembler.cpp catalog_builder.cpp clock_line.cpp collector.cpp command_join.cpp
          definition_table.cpp device_clock.cpp gate.cpp process_reader.cpp range_join.cpp range_timeline.cpp
          ring_decoder.cpp ring_decoder_zones.cpp site_pool.cpp tick_converter.cpp trace_file.cpp zone_stack.cpp
  USES record trace
  LIBRARIES fmt::fmt)
if(KERNLAP_LINUX)
  target_sources(kernlap_collect PRIVATE session.cpp)
endif()
target_sources(kernlap_collect PRIVATE unrecorded_time.cpp)
