add_library(scripted_opencl MODULE scripted_opencl.cpp scripted_opencl_info.cpp)
target_link_libraries(scripted_opencl PRIVATE outside::opencl_headers Threads::Threads)
kernlap_make_agent(scripted_opencl)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/scripted.icd CONTENT "$<TARGET_FILE:scripted_opencl>\n")

add_library(counting_layer MODULE counting_layer.cpp)
target_link_libraries(counting_layer PRIVATE outside::opencl_headers ${CMAKE_DL_LIBS})
set_target_properties(counting_layer PROPERTIES CXX_VISIBILITY_PRESET default)

add_dependencies(end_to_end scripted_opencl counting_layer)

# Under the vendor's own name, in a folder of their own, for LD_LIBRARY_PATH.
function(add_stand_in target file)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX "" CXX_VISIBILITY_PRESET default
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_ins)
  add_dependencies(end_to_end ${target})
endfunction()

if(TARGET kernlap_cuda AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  add_stand_in(scripted_cuda libcuda.so.1 scripted_cuda.cpp scripted_cupti.cpp)
  target_link_libraries(scripted_cuda PRIVATE cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
endif()

find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h)
if(HIP_INCLUDE_DIR)
  add_stand_in(scripted_hip libamdhip64.so.7 scripted_hip.cpp)
  target_compile_definitions(scripted_hip PRIVATE __HIP_PLATFORM_AMD__)
  target_include_directories(scripted_hip SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
endif()
