add_executable(launcher launcher.cpp)
target_link_libraries(launcher PRIVATE example_opencl Threads::Threads)
add_dependencies(end_to_end launcher)

add_executable(library_checks library_checks.cpp)
target_link_libraries(library_checks PRIVATE example_opencl kernlap::kernlap)
add_dependencies(end_to_end library_checks)

add_executable(zone_program zone_program.cpp)
target_link_libraries(zone_program PRIVATE example_opencl kernlap::kernlap Threads::Threads)
add_dependencies(end_to_end zone_program)

add_executable(scripted_benchmarks scripted_benchmarks.cpp)
target_link_libraries(scripted_benchmarks PRIVATE example_opencl kernlap::bench ${CMAKE_DL_LIBS})

add_executable(list_dependencies list_dependencies.cpp)
target_link_libraries(list_dependencies PRIVATE kernlap_klap)
add_dependencies(end_to_end list_dependencies)

add_executable(list_stacks list_stacks.cpp)
target_link_libraries(list_stacks PRIVATE kernlap_klap)
add_dependencies(end_to_end list_stacks)

add_executable(make_trace make_trace.cpp)
target_link_libraries(make_trace PRIVATE kernlap_klap)

if(TARGET kernlap_nvtx)
  add_executable(nvtx_program nvtx_program.cpp)
  target_link_libraries(nvtx_program PRIVATE cuda_headers example_opencl ${CMAKE_DL_LIBS})

  # CUDA 12 has no header for payloads.
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES cuda_headers)
  check_cxx_source_compiles("#define NVTX_NO_IMPL\n#include <nvtx3/nvToolsExtPayload.h>
                             int main() { return NVTX_PAYLOAD_SCHEMA_ID_STATIC_START; }" KERNLAP_NVTX_HAS_PAYLOADS)
  if(KERNLAP_NVTX_HAS_PAYLOADS)
    add_executable(nvtx_payloads nvtx_payloads.cpp)
    target_link_libraries(nvtx_payloads PRIVATE cuda_headers example_opencl ${CMAKE_DL_LIBS})
  endif()
endif()

# Findings name its lines, and its loops must keep their speed in every sort of build.
add_executable(planted_causes planted_causes.cpp)
target_compile_options(planted_causes PRIVATE -g -O1)
target_link_libraries(planted_causes PRIVATE example_opencl)
add_dependencies(end_to_end planted_causes)
