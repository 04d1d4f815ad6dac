# The tests compile the OpenMP program themselves, with each compiler.
find_path(KOKKOS_INCLUDE_DIR Kokkos_Core.hpp PATH_SUFFIXES trilinos)
find_library(KOKKOS_LIBRARY NAMES trilinos_kokkoscore kokkoscore)
if(NOT KOKKOS_INCLUDE_DIR OR NOT KOKKOS_LIBRARY OR KERNLAP_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(kokkos_program kokkos_program.cpp)
target_include_directories(kokkos_program SYSTEM PRIVATE ${KOKKOS_INCLUDE_DIR})
target_link_libraries(kokkos_program PRIVATE ${KOKKOS_LIBRARY})
target_compile_options(kokkos_program PRIVATE -O0)
set_target_properties(kokkos_program PROPERTIES CXX_STANDARD 17)

add_library(users_kokkos_tool MODULE users_kokkos_tool.cpp)
set_target_properties(users_kokkos_tool PROPERTIES CXX_VISIBILITY_PRESET default)
add_dependencies(end_to_end kokkos_program users_kokkos_tool)
