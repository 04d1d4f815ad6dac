# Also part of the kernlap program and of the Python module.
add_library(kernlap_harness STATIC device.cpp runner.cpp sampler.cpp state.cpp)
target_link_libraries(kernlap_harness PUBLIC kernlap kernlap_backends kernlap_base_options kernlap_report_page PRIVATE fmt::fmt)
target_compile_definitions(kernlap_harness PRIVATE KERNLAP_BUILD_TYPE="$<LOWER_CASE:$<CONFIG>>")

add_library(kernlap_bench SHARED registry.cpp)
add_library(kernlap::bench ALIAS kernlap_bench)
target_link_libraries(kernlap_bench PUBLIC kernlap PRIVATE kernlap_harness fmt::fmt)
set_target_properties(kernlap_bench PROPERTIES EXPORT_NAME bench)
kernlap_make_public(kernlap_bench)
