# The vendors' libraries, loaded at run time.
kernlap_add_folder(
  vendors
  SOURCES cuda_driver.cpp hip_runtime.cpp opencl_loader.cpp
  USES base
  LIBRARIES fmt::fmt)
target_link_libraries(kernlap_vendors PUBLIC outside::opencl_headers)

add_library(
  kernlap SHARED
  c_api.cpp capture.cpp cuda_marker.cpp hip_marker.cpp instrument_set.cpp instruments.cpp kernel_instrument.cpp
  loaded_modules.cpp local_collector.cpp marker.cpp opencl_marker.cpp recorder.cpp scoped_timer.cpp stage_profile.cpp
  stage_trace.cpp timer.cpp unread_timers.cpp zone.cpp)
add_library(kernlap::kernlap ALIAS kernlap)
target_include_directories(kernlap PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(kernlap PUBLIC cxx_std_20)
target_link_libraries(kernlap PRIVATE kernlap_collect kernlap_report_text kernlap_runtime kernlap_vendors fmt::fmt)
kernlap_make_public(kernlap)
add_dependencies(kernlap kernlap_agents)
