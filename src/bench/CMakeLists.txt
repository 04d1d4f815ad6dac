# Also part of the kernlap program and of the Python module.
add_library(kernlap_harness STATIC device.cpp runner.cpp sample_taker.cpp sampler.cpp state.cpp)
target_link_libraries(kernlap_harness PUBLIC kernlap kernlap_backends kernlap_base_options kernlap_report_page PRIVATE fmt::fmt)
target_compile_definitions(kernlap_harness PRIVATE KERNLAP_BUILD_TYPE="$<LOWER_CASE:$<CONFIG>>")

# The search of `kernlap bench`, which only the program links.
set(tuning_sources arguments array axis expression journal judge npy output_check plan race results search settings
                   space sweep tuning_file worker worker_service)
list(TRANSFORM tuning_sources REPLACE "(.+)" "tuning/\\1.cpp")
kernlap_add_folder(
  tuning
  SOURCES ${tuning_sources}
  USES base_worker harness
  LIBRARIES fmt::fmt outside::nlohmann_json outside::tomlplusplus)
# The TOML library is large and its file is small, so it is optimised only as the options' parser is.
set_source_files_properties(
  tuning/tuning_file.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1
                                    COMPILE_DEFINITIONS TOML_ENABLE_FORMATTERS=0)

add_library(kernlap_bench SHARED registry.cpp)
add_library(kernlap::bench ALIAS kernlap_bench)
target_link_libraries(kernlap_bench PUBLIC kernlap PRIVATE kernlap_harness fmt::fmt)
set_target_properties(kernlap_bench PROPERTIES EXPORT_NAME bench)
kernlap_make_public(kernlap_bench)
