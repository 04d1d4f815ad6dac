# The outside libraries, all from the system's packages. scripts/build.sh installs them.

find_package(Threads REQUIRED)

# Gives the target outside::NAME, which cannot clash with one of a parent project's.
function(kernlap_find_headers name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(outside::${name} INTERFACE IMPORTED)
  target_include_directories(outside::${name} INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

kernlap_find_headers(nlohmann_json nlohmann/json.hpp)
if(KERNLAP_BUILD_TOOLS)
  kernlap_find_headers(rapidjson rapidjson/reader.h)
  kernlap_find_headers(boost_math boost/math/distributions/students_t.hpp)
  kernlap_find_headers(CLI11 CLI/CLI.hpp)
  find_package(SQLite3 REQUIRED)
  kernlap_find_headers(zlib zlib.h)
  find_library(zlib_LIBRARY NAMES z zlib REQUIRED)
  target_link_libraries(outside::zlib INTERFACE ${zlib_LIBRARY})
endif()

if(NOT TARGET fmt::fmt)
  find_package(fmt QUIET)
endif()
if(NOT TARGET fmt::fmt)
  kernlap_find_headers(fmt fmt/core.h)
  target_compile_definitions(outside::fmt INTERFACE FMT_HEADER_ONLY)
  add_library(fmt::fmt ALIAS outside::fmt)
endif()

kernlap_find_headers(zstd zstd.h)
find_library(zstd_LIBRARY zstd REQUIRED)
target_link_libraries(outside::zstd INTERFACE ${zstd_LIBRARY})

kernlap_find_headers(utf8proc utf8proc.h)
find_library(utf8proc_LIBRARY utf8proc REQUIRED)
target_link_libraries(outside::utf8proc INTERFACE ${utf8proc_LIBRARY})

if(KERNLAP_BUILD_TOOLS AND KERNLAP_LINUX)
  kernlap_find_headers(tomlplusplus toml++/toml.h)
  # The library's classes depend on the options that it was built with, which only pkg-config knows.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(kernlap_httplib REQUIRED IMPORTED_TARGET cpp-httplib)
endif()

kernlap_find_headers(protozero protozero/pbf_reader.hpp)

# Inlined, so that the agents need no library beyond libc.
kernlap_find_headers(xxhash xxhash.h)
target_compile_definitions(outside::xxhash INTERFACE XXH_INLINE_ALL)

# Only the headers: the product loads the OpenCL loader at run time.
kernlap_find_headers(opencl_headers CL/cl_icd.h)
target_compile_definitions(
  outside::opencl_headers
  INTERFACE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS
            CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS)

# Likewise for Vulkan, whose layer exists only on Linux.
if(KERNLAP_LINUX)
  kernlap_find_headers(vulkan_headers vulkan/vk_layer.h)
endif()

# GCC's demangler, without the limit on a name's length that it has inside libstdc++.
if(KERNLAP_LINUX)
  find_path(demangler_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
  find_library(demangler_LIBRARY iberty REQUIRED)
  add_library(outside::demangler INTERFACE IMPORTED)
  target_include_directories(outside::demangler INTERFACE ${demangler_INCLUDE_DIR})
  target_link_libraries(outside::demangler INTERFACE ${demangler_LIBRARY} Threads::Threads)
endif()

# Names the frames of stacks. It is linked statically, so the program starts quickly and needs no more.
if(KERNLAP_BUILD_TOOLS AND KERNLAP_LINUX)
  kernlap_find_headers(libdw elfutils/libdw.h)
  find_library(libdw_LIBRARY libdw.a REQUIRED)
  find_library(libelf_LIBRARY libelf.a REQUIRED)
  find_library(libdw_zlib_LIBRARY z REQUIRED)
  target_link_libraries(outside::libdw INTERFACE ${libdw_LIBRARY} ${libelf_LIBRARY} ${libdw_zlib_LIBRARY} outside::zstd)
endif()

if(KERNLAP_CUDA AND KERNLAP_LINUX)
  include(${CMAKE_CURRENT_LIST_DIR}/cuda_headers.cmake)
endif()
