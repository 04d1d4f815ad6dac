kernlap_add_folder(
  klap
  SOURCES batch_codec.cpp chunk.cpp column.cpp metadata_codec.cpp reader.cpp writer.cpp
  USES model
  LIBRARIES outside::zstd fmt::fmt outside::protozero outside::xxhash)
