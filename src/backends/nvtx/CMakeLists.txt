kernlap_add_backend(DESCRIPTOR descriptor.cpp)

# What NVTX injects. It needs no GPU.
if(TARGET cuda_headers)
  kernlap_add_agent(
    nvtx
    SOURCES agent/nvtx_injection.cpp agent/payloads.cpp agent/texts.cpp
    LIBRARIES kernlap_record kernlap_runtime cuda_headers)
endif()
