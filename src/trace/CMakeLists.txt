kernlap_add_folder(
  trace
  SOURCES batch_codec.cpp chunk.cpp column.cpp event.cpp metadata_codec.cpp names.cpp pattern.cpp
          reader.cpp selection.cpp writer.cpp
  LIBRARIES outside::zstd fmt::fmt outside::protozero outside::xxhash)
