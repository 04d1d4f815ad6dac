include(${PROJECT_SOURCE_DIR}/cmake/backends.cmake)

# What all back ends share. Each back end adds its descriptor to this target.
kernlap_add_folder(
  backends
  SOURCES injector.cpp loaded_modules.cpp source_language.cpp
  USES base_text model
  LIBRARIES fmt::fmt)
if(KERNLAP_LINUX)
  target_sources(kernlap_backends PRIVATE attach.cpp elf_image.cpp)
endif()

# The list of back ends. `kernlap doctor` and the help of `kernlap run` follow its order.
kernlap_list_backend(opencl)
kernlap_list_backend(cuda)
kernlap_list_backend(nvtx)
kernlap_list_backend(hip)
kernlap_list_backend(vulkan)
kernlap_list_backend(kokkos)
kernlap_list_backend(openmp)
kernlap_list_backend(${PROJECT_SOURCE_DIR}/tests/backends/toy FOR_TESTS)

kernlap_end_backend_list()
