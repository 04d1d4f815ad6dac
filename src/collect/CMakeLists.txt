kernlap_add_folder(
  collect
  SOURCES assembler.cpp call_table.cpp catalog_builder.cpp clock_line.cpp collector.cpp collector_thread.cpp
          definition_table.cpp device_clock.cpp process_reader.cpp range_join.cpp range_timeline.cpp
          recording_window.cpp ring_decoder.cpp ring_decoder_calls.cpp ring_decoder_zones.cpp site_pool.cpp
          stack_table.cpp tick_converter.cpp unrecorded_time.cpp work_join.cpp zone_stack.cpp
  USES model record
  LIBRARIES fmt::fmt)
if(KERNLAP_LINUX)
  target_sources(kernlap_collect PRIVATE session.cpp)
endif()
if(KERNLAP_LINUX AND KERNLAP_BUILD_TOOLS)
  add_subdirectory(host)
endif()
