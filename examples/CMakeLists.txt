find_package(OpenCL REQUIRED)

# What a program that calls OpenCL itself needs.
add_library(example_opencl INTERFACE)
target_include_directories(example_opencl INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(example_opencl INTERFACE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(example_opencl INTERFACE OpenCL::OpenCL)

function(add_example name source)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${ARGN})
endfunction()

add_example(heat heat.cpp example_opencl)
