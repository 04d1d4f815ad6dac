# Each back end adds the sources of its markers to this target.
add_library(
  kernlap SHARED
  c_api.cpp capture.cpp instrument_set.cpp instruments.cpp kernel_instrument.cpp
  local_collector.cpp marker.cpp recorder.cpp scoped_timer.cpp stage_profile.cpp
  stage_trace.cpp timer.cpp unread_timers.cpp zone.cpp)
add_library(kernlap::kernlap ALIAS kernlap)
target_include_directories(kernlap PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(kernlap PUBLIC cxx_std_20)
target_link_libraries(kernlap PRIVATE kernlap_backends kernlap_collect kernlap_klap kernlap_report_text kernlap_runtime fmt::fmt)
kernlap_make_public(kernlap)
add_dependencies(kernlap kernlap_agents)
