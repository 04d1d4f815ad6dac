kernlap_add_folder(
  klap
  SOURCES backlog.cpp batch_decoding.cpp batch_encoding.cpp catalog_codec.cpp chunk.cpp column.cpp
          format_1_batch.cpp known_content.cpp omissions.cpp progress_codec.cpp reader.cpp totals_codec.cpp
          trace_file.cpp writer.cpp
  USES model
  LIBRARIES outside::zstd fmt::fmt outside::protozero outside::xxhash)

install(FILES klap.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/kernlap)
