kernlap_add_backend(
  DESCRIPTOR check.cpp descriptor.cpp layer_variables.cpp
  LIBRARY c_api.cpp marker.cpp)

if(NOT KERNLAP_LINUX)
  return()
endif()

# Only the headers: the program brings the loader, and `kernlap doctor` opens it at run time.
target_link_libraries(kernlap_backends PRIVATE outside::vulkan_headers)

kernlap_add_agent(
  vulkan
  SOURCES agent/command_buffer_hooks.cpp agent/command_hooks.cpp agent/command_kind.cpp agent/device_hooks.cpp
          agent/device_request.cpp agent/harvest.cpp agent/label_hooks.cpp agent/layer.cpp agent/live_devices.cpp
          agent/markers.cpp agent/memory_hooks.cpp agent/pipeline_hooks.cpp agent/recording.cpp agent/spirv.cpp
          agent/stamp_clock.cpp agent/stamp_store.cpp agent/submit_hooks.cpp agent/submit_writer.cpp
          agent/trailer.cpp agent/wait_hooks.cpp
  LIBRARIES kernlap_record kernlap_runtime outside::vulkan_headers outside::xxhash)

# The loader finds the layer through this manifest, which names it by a relative path.
set(manifest_folder kernlap-layers/vulkan/implicit_layer.d)
configure_file(layer.json ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${manifest_folder}/kernlap.json COPYONLY)
install(FILES layer.json RENAME kernlap.json DESTINATION ${CMAKE_INSTALL_LIBDIR}/${manifest_folder})
