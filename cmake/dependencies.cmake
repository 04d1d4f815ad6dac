# The outside libraries, all from the system's packages. scripts/build.sh installs them.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
if(KERNLAP_BUILD_TOOLS)
  find_package(CLI11 REQUIRED)
  find_package(SQLite3 REQUIRED)
endif()
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

function(kernlap_find_headers target header)
  find_path(${target}_INCLUDE_DIR ${header} REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${target}_INCLUDE_DIR})
endfunction()

kernlap_find_headers(protozero protozero/pbf_reader.hpp)

# Inlined, so that the agents need no library beyond libc.
kernlap_find_headers(xxhash xxhash.h)
target_compile_definitions(xxhash INTERFACE XXH_INLINE_ALL)

# Only the headers: the product loads the OpenCL loader at run time.
kernlap_find_headers(opencl_headers CL/cl_icd.h)
target_compile_definitions(
  opencl_headers
  INTERFACE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS
            CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS)

# Optional, and again only the headers.
if(KERNLAP_CUDA AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(CUDAToolkit_FOUND)
  find_path(cupti_INCLUDE_DIR cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
  add_library(cuda_headers INTERFACE IMPORTED)
  target_include_directories(cuda_headers INTERFACE ${CUDAToolkit_INCLUDE_DIRS} $<$<BOOL:${cupti_INCLUDE_DIR}>:${cupti_INCLUDE_DIR}>)
endif()
