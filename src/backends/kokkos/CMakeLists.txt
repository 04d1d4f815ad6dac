kernlap_add_backend(DESCRIPTOR descriptor.cpp)

# A tool for Kokkos. It needs nothing of Kokkos to build.
if(KERNLAP_LINUX)
  kernlap_add_agent(
    kokkos
    SOURCES ../elf_image.cpp agent/callbacks.cpp agent/older_kokkos.cpp agent/users_tool.cpp
    LIBRARIES kernlap_record kernlap_runtime)
endif()
