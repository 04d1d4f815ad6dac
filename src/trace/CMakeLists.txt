kernlap_add_folder(
  trace
  SOURCES batch_codec.cpp chunk.cpp column.cpp event.cpp metadata_codec.cpp names.cpp pattern.cpp
          reader.cpp selection.cpp writer.cpp
  LIBRARIES outside::zstd fmt::fmt outside::protozero outside::xxhash)

if(KERNLAP_LINUX)
  target_sources(kernlap_trace PRIVATE demangle_libiberty.cpp)
  target_link_libraries(kernlap_trace PRIVATE outside::demangler)
else()
  target_sources(kernlap_trace PRIVATE demangle_cxxabi.cpp)
endif()
