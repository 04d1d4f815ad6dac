if(TARGET cuda_headers)
  # What NVTX injects. It needs no GPU.
  add_library(kernlap_nvtx MODULE agent/nvtx_injection.cpp agent/payloads.cpp agent/texts.cpp)
  target_link_libraries(kernlap_nvtx PRIVATE kernlap_record kernlap_runtime cuda_headers)
  kernlap_make_agent(kernlap_nvtx)
  add_dependencies(kernlap_agents kernlap_nvtx)
endif()
