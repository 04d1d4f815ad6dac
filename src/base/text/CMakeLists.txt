# A target of its own, because the agents must not link the libraries that it needs.
kernlap_add_folder(
  base_text
  SOURCES escaping.cpp names.cpp output.cpp pattern.cpp units.cpp wrapping.cpp
  USES base
  LIBRARIES fmt::fmt outside::utf8proc)

if(KERNLAP_LINUX)
  target_sources(kernlap_base_text PRIVATE demangle_libiberty.cpp)
  target_link_libraries(kernlap_base_text PRIVATE outside::demangler)
else()
  target_sources(kernlap_base_text PRIVATE demangle_cxxabi.cpp)
endif()
