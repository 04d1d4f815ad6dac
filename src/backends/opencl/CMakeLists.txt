kernlap_add_backend(
  DESCRIPTOR bench/source_target.cpp check.cpp descriptor.cpp device.cpp
  VENDOR_API loader.cpp
  LIBRARY c_api.cpp marker.cpp
  HARNESS bench/state.cpp
  LIBRARIES outside::opencl_headers)

if(NOT KERNLAP_LINUX)
  return()
endif()

# The layer that the OpenCL loader loads.
kernlap_add_agent(
  opencl
  SOURCES agent/api_calls.cpp agent/callbacks.cpp agent/command_hooks.cpp agent/dependencies.cpp agent/extension_hooks.cpp
          agent/layer.cpp agent/memory_hooks.cpp agent/objects.cpp agent/pending_commands.cpp agent/poller.cpp
          agent/program_hooks.cpp agent/queue_hooks.cpp agent/wait_hooks.cpp
  LIBRARIES kernlap_record kernlap_runtime outside::opencl_headers outside::xxhash)

# Puts the layer in place where the loader has no layers. Every process of a run loads it, so it
# needs only libc. No sanitizer may wrap it: its dlsym must end in a tail call.
kernlap_add_agent(
  preload
  SOURCES ../attach.cpp ../elf_image.cpp ../library_watch.cpp preload/preload.cpp preload/stand_ins.cpp
  LIBRARIES outside::opencl_headers ${CMAKE_DL_LIBS})
target_compile_options(kernlap_preload PRIVATE -O2 -fno-sanitize=all $<$<CXX_COMPILER_ID:Clang>:-Qunused-arguments> -fno-exceptions)
target_link_options(kernlap_preload PRIVATE -fno-sanitize=all $<$<CXX_COMPILER_ID:Clang>:-Qunused-arguments>)
