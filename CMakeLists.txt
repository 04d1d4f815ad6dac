cmake_minimum_required(VERSION 3.25)
project(
  kernlap
  VERSION 0.1.0
  DESCRIPTION "A timing profiler for compute kernels"
  LANGUAGES C CXX)

option(KERNLAP_BUILD_TOOLS "Build the kernlap program and the benchmark harness" ${PROJECT_IS_TOP_LEVEL})
option(KERNLAP_BUILD_TESTS "Build the tests, their stand-in drivers and the benchmarks" OFF)
option(KERNLAP_BUILD_EXAMPLES "Build the example programs" OFF)
option(KERNLAP_CUDA "Build the CUDA and NVTX agents" ON)
option(KERNLAP_WERROR "Treat compiler warnings as errors" OFF)
set(KERNLAP_SANITIZE "" CACHE STRING "Build with -fsanitize=VALUE, such as thread")
set(KERNLAP_UNSANITIZED "" CACHE STRING "The targets that KERNLAP_SANITIZE leaves as they are")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# Elsewhere there are no agents and no harness, and the program only reads files.
string(COMPARE EQUAL ${CMAKE_SYSTEM_NAME} Linux KERNLAP_LINUX)

include(GNUInstallDirs)
include(cmake/targets.cmake)
include(cmake/arrows.cmake)
include(cmake/dependencies.cmake)

# What the program and the library load at run time.
add_custom_target(kernlap_agents)

# Each folder of src/ is a target; src/arrows.txt says which may use which.
set(folders base model record klap collect analyze report library)
if(KERNLAP_BUILD_TOOLS)
  list(APPEND folders import compare export)
endif()
if(KERNLAP_BUILD_TOOLS AND KERNLAP_LINUX)
  list(APPEND folders bench)
endif()
if(KERNLAP_BUILD_TOOLS)
  list(APPEND folders cli)
endif()
# The back ends come last, as they add sources to the library, the harness and the program.
list(APPEND folders backends)
foreach(folder IN LISTS folders)
  add_subdirectory(src/${folder})
  kernlap_show_allowed_headers(${folder})
endforeach()

if(KERNLAP_BUILD_EXAMPLES OR KERNLAP_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(KERNLAP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  kernlap_include_below(${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
endif()
if(KERNLAP_BUILD_TESTS AND KERNLAP_LINUX)
  add_subdirectory(benchmarks)
  kernlap_include_below(${PROJECT_SOURCE_DIR}/benchmarks ${PROJECT_SOURCE_DIR}/src)
endif()
if(SKBUILD)
  add_subdirectory(python)
  kernlap_include_below(${PROJECT_SOURCE_DIR}/python ${PROJECT_SOURCE_DIR}/src)
endif()
include(cmake/install.cmake)
