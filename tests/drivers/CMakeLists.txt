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

if(KERNLAP_HAS_CUDA_13_HEADERS)
  add_stand_in(scripted_cuda libcuda.so.1 cuda_parameter_check.cpp scripted_cuda.cpp scripted_cupti.cpp scripted_replay.cpp)
  target_include_directories(scripted_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(scripted_cuda PRIVATE cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

  add_executable(late_recorder ${PROJECT_SOURCE_DIR}/tests/programs/late_recorder.cpp)
  target_link_libraries(late_recorder PRIVATE kernlap::kernlap cuda_headers scripted_cuda)
  add_dependencies(end_to_end late_recorder)
endif()

find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h)
if(HIP_INCLUDE_DIR)
  add_stand_in(scripted_hip libamdhip64.so.7 scripted_hip.cpp)
  target_compile_definitions(scripted_hip PRIVATE __HIP_PLATFORM_AMD__)
  target_include_directories(scripted_hip SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
endif()

if("$ENV{CI}" STREQUAL true AND KERNLAP_CUDA AND NOT (TARGET scripted_cuda AND TARGET scripted_hip AND TARGET kernlap_nvtx))
  message(FATAL_ERROR "CI must test CUDA, NVTX and HIP, but lacks their headers. scripts/test.sh installs them.")
endif()
