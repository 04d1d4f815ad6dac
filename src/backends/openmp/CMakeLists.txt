kernlap_add_backend(DESCRIPTOR descriptor.cpp)

# A tool for OMPT. It needs nothing of an OpenMP runtime to build.
if(KERNLAP_LINUX)
  kernlap_add_agent(
    openmp
    SOURCES ../elf_image.cpp agent/places.cpp agent/region_source.cpp agent/start.cpp agent/targets.cpp
    LIBRARIES kernlap_base_stacks kernlap_record kernlap_runtime)
endif()
