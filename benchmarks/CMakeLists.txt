add_executable(library_costs library_costs.cpp)
target_link_libraries(library_costs PRIVATE example_opencl kernlap::kernlap kernlap_base)

# Timed beside kernlap's zones where it is installed: give its prefix in CMAKE_PREFIX_PATH.
find_package(Tracy CONFIG QUIET)
if(Tracy_FOUND)
  target_link_libraries(library_costs PRIVATE Tracy::TracyClient)
endif()

add_executable(one_kernel one_kernel.cpp)
find_package(benchmark REQUIRED)
target_link_libraries(one_kernel PRIVATE example_opencl kernlap::bench benchmark::benchmark)

add_executable(stack_costs stack_costs.cpp)
target_link_libraries(stack_costs PRIVATE example_opencl)

add_executable(hip_costs hip_costs.cpp)
target_link_libraries(hip_costs PRIVATE kernlap_backends ${CMAKE_DL_LIBS})

if(TARGET kokkos_program)
  add_executable(kokkos_costs kokkos_costs.cpp)
  target_include_directories(kokkos_costs SYSTEM PRIVATE ${KOKKOS_INCLUDE_DIR})
  target_link_libraries(kokkos_costs PRIVATE kernlap::kernlap ${KOKKOS_LIBRARY})
endif()
