# This folder also builds by itself, against an installed kernlap:
#   cmake -S examples -B out -DCMAKE_PREFIX_PATH=PREFIX && cmake --build out
cmake_minimum_required(VERSION 3.25)
project(kernlap_examples LANGUAGES C CXX)

if(NOT TARGET kernlap::kernlap)
  find_package(kernlap REQUIRED)
endif()
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(benchmark QUIET)
find_library(CLBLAST clblast)

# What a program that calls OpenCL itself needs.
add_library(example_opencl INTERFACE)
target_include_directories(example_opencl INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(example_opencl INTERFACE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(example_opencl INTERFACE OpenCL::OpenCL Threads::Threads)

function(add_example source)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${ARGN})
endfunction()

add_example(heat.cpp example_opencl)
add_example(vignette.cpp example_opencl)
add_example(from_c.c kernlap::kernlap)
if(TARGET kernlap::bench)
  add_example(bench_cpu.cpp kernlap::bench)
endif()
foreach(name events faults markers stages timers zones)
  add_example(${name}.cpp kernlap::kernlap example_opencl)
endforeach()
# The manual shows reports of these, which name their lines.
foreach(name faults heat vignette)
  target_compile_options(example_${name} PRIVATE -g)
endforeach()
if(CLBLAST AND TARGET kernlap::bench)
  add_example(instruments.cpp kernlap::kernlap example_opencl ${CLBLAST})
  add_example(bench_gemm.cpp kernlap::bench example_opencl ${CLBLAST})
endif()
if(benchmark_FOUND)
  add_example(google_benchmark.cpp kernlap::kernlap example_opencl benchmark::benchmark)
endif()
if(TARGET kernlap_nvtx)
  add_example(nvtx_ranges.c cuda_headers ${CMAKE_DL_LIBS})
endif()
# offload.c needs a compiler that offloads. bench_cuda.cu needs nvcc; tests/gpu builds it.
