kernlap_add_folder(cupti_search SOURCES cupti_search.cpp USES platform)

if(TARGET CUDA::cupti)
  get_target_property(cupti_file CUDA::cupti IMPORTED_LOCATION)
  cmake_path(GET cupti_file PARENT_PATH cupti_folder)
  target_compile_definitions(kernlap_cupti_search PRIVATE KERNLAP_CUPTI_FOLDER="${cupti_folder}")

  # What the CUDA driver injects. Only CUPTI's headers are used: the library is found at run time.
  add_library(kernlap_cuda MODULE activities.cpp api_calls.cpp devices.cpp injection.cpp)
  target_link_libraries(kernlap_cuda PRIVATE kernlap_cupti_search kernlap_record kernlap_runtime cuda_headers)
  kernlap_make_agent(kernlap_cuda)
  add_dependencies(kernlap_agents kernlap_cuda)
endif()
