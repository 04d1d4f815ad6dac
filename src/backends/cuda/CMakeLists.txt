kernlap_add_folder(cupti_search SOURCES cupti_places.cpp cupti_search.cpp USES base)
if(TARGET CUDA::cupti)
  get_target_property(cupti_file CUDA::cupti IMPORTED_LOCATION)
  cmake_path(GET cupti_file PARENT_PATH cupti_library_folder)
  target_compile_definitions(kernlap_cupti_search PRIVATE KERNLAP_CUPTI_FOLDER="${cupti_library_folder}")
endif()

# What the CUDA driver injects. It needs nothing of NVIDIA's to build: CUPTI is found at run time.
if(KERNLAP_CUDA)
  add_library(kernlap_cuda MODULE agent/activities.cpp agent/api_calls.cpp agent/clock.cpp agent/devices.cpp agent/flushing.cpp
                                  agent/injection.cpp agent/watchdog.cpp)
  target_link_libraries(kernlap_cuda PRIVATE kernlap_cupti_search kernlap_record kernlap_runtime)
  kernlap_make_agent(kernlap_cuda)
  add_dependencies(kernlap_agents kernlap_cuda)
endif()
