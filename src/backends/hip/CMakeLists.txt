kernlap_add_backend(
  DESCRIPTOR descriptor.cpp
  VENDOR_API runtime.cpp
  LIBRARY c_api.cpp marker.cpp)

# Registers itself with the HIP runtime and with ROCTX. It needs nothing of ROCm to build.
if(KERNLAP_LINUX)
  kernlap_add_agent(
    hip
    SOURCES ../attach.cpp ../elf_image.cpp agent/api_calls.cpp agent/attach.cpp agent/calling_thread.cpp
            agent/dependencies.cpp agent/device_records.cpp agent/devices.cpp agent/flushing.cpp
            agent/function_table.cpp agent/hook_slot.cpp agent/roctx.cpp
    LIBRARIES kernlap_record kernlap_runtime)
endif()
