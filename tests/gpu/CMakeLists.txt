# What run.py needs on a machine with a GPU. scripts/gpu_kit.sh packs it.
if(NOT TARGET kernlap_cuda OR KERNLAP_SANITIZE)
  return()
endif()
add_custom_target(gpu_kit)
add_dependencies(gpu_kit kernlap_cli kernlap kernlap_bench example_heat)

foreach(client bare_cupti_client cupti_logger)
  add_library(${client} MODULE ${client}.cpp)
  target_link_libraries(${client} PRIVATE kernlap_cupti_search kernlap_record)
  add_dependencies(gpu_kit ${client})
  add_dependencies(end_to_end ${client})
endforeach()

if(TARGET scripted_cuda)
  add_executable(scripted_cuda_checks cuda_checks.cpp device_scripted.cpp)
  target_link_libraries(scripted_cuda_checks PRIVATE kernlap::kernlap cuda_headers scripted_cuda)
  add_dependencies(end_to_end scripted_cuda_checks)
endif()

# Without nvcc here, run.py compiles these two on the machine with the GPU.
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()

# CMake 3.25 cannot ask nvcc for C++20, so nvcc is called directly. PTX for the oldest architecture
# that it knows runs on every later one.
function(add_cuda_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
  add_custom_command(
    OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}
    COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -arch=compute_75 -I${PROJECT_SOURCE_DIR}/include ${arg_SOURCES}
            -L${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${arg_LIBRARIES} -Xlinker -rpath,$ORIGIN/../lib,-rpath-link,${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
            -o ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}
    DEPENDS ${arg_SOURCES} kernlap kernlap_bench
    VERBATIM)
  add_custom_target(${name}_program ALL DEPENDS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
  add_dependencies(gpu_kit ${name}_program)
endfunction()
add_cuda_program(cuda_checks SOURCES tests/gpu/cuda_checks.cpp tests/gpu/device_runtime.cu LIBRARIES -lkernlap)
add_cuda_program(example_bench_cuda SOURCES examples/bench_cuda.cu LIBRARIES -lkernlap_bench -lkernlap)
