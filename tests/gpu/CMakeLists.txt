# Built wherever there is a toolkit, to be run wherever there is a GPU: see run.py.
include(CheckLanguage)
check_language(CUDA)
if(NOT TARGET kernlap_cuda OR NOT CMAKE_CUDA_COMPILER OR KERNLAP_SANITIZE)
  return()
endif()

# CMake 3.25 cannot ask nvcc for C++20, so nvcc is called directly. PTX for the oldest architecture
# that it knows runs on every later one.
function(add_cuda_program name source)
  add_custom_command(
    OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}
    COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -arch=compute_75 -I${PROJECT_SOURCE_DIR}/include ${source}
            -L${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${ARGN} -Xlinker -rpath,$ORIGIN/../lib,-rpath-link,${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
            -o ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}
    DEPENDS ${source} kernlap kernlap_bench
    VERBATIM)
  add_custom_target(${name}_program ALL DEPENDS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
endfunction()
add_cuda_program(cuda_checks ${CMAKE_CURRENT_SOURCE_DIR}/cuda_checks.cu -lkernlap)
add_cuda_program(example_bench_cuda ${PROJECT_SOURCE_DIR}/examples/bench_cuda.cu -lkernlap_bench -lkernlap)

add_library(bare_cupti_client MODULE bare_cupti_client.cpp)
target_link_libraries(bare_cupti_client PRIVATE kernlap_cupti_search kernlap_record cuda_headers)
