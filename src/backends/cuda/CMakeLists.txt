kernlap_add_backend(
  DESCRIPTOR bench/nvrtc.cpp bench/signature.cpp bench/source_target.cpp check.cpp descriptor.cpp
  VENDOR_API driver.cpp
  LIBRARY c_api.cpp marker.cpp
  LIBRARIES $<TARGET_NAME_IF_EXISTS:kernlap_cupti_search>)

if(NOT KERNLAP_LINUX)
  return()
endif()

# The agent and the check of `kernlap doctor` both search for CUPTI.
kernlap_add_folder(cupti_search SOURCES cupti_places.cpp cupti_search.cpp USES base)
if(TARGET CUDA::cupti)
  get_target_property(cupti_file CUDA::cupti IMPORTED_LOCATION)
  cmake_path(GET cupti_file PARENT_PATH cupti_library_folder)
  target_compile_definitions(kernlap_cupti_search PRIVATE KERNLAP_CUPTI_FOLDER="${cupti_library_folder}")
endif()

# What the CUDA driver injects. It needs nothing of NVIDIA's to build: CUPTI is found at run time.
if(KERNLAP_CUDA)
  kernlap_add_agent(
    cuda
    SOURCES agent/activities.cpp agent/allocations.cpp agent/api_calls.cpp agent/clock.cpp
            agent/dependencies.cpp agent/devices.cpp agent/flushing.cpp agent/injection.cpp agent/watchdog.cpp
    LIBRARIES kernlap_cupti_search kernlap_record kernlap_runtime)
endif()
