set(KERNLAP_GTEST_SOURCE "" CACHE PATH "GoogleTest's source, for a system that has no build of it")
if(KERNLAP_GTEST_SOURCE)
  set(INSTALL_GTEST OFF)
  add_subdirectory(${KERNLAP_GTEST_SOURCE} googletest EXCLUDE_FROM_ALL SYSTEM)
  foreach(target gtest gtest_main gmock)
    target_compile_options(${target} PRIVATE -O0 -w)
  endforeach()
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)

# The unit tests of one folder of src/, as the program NAME_test.
function(kernlap_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  # Tests spend their time in the product's code; optimising their own only slows the build.
  target_compile_options(${name}_test PRIVATE -O0)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endfunction()

# What the tests of whole programs need.
add_custom_target(end_to_end)
add_dependencies(end_to_end kernlap_cli)
if(TARGET kernlap_for_tests)
  add_dependencies(end_to_end kernlap_for_tests)
endif()

set(folders base model klap import collect analyze compare report export library)
if(KERNLAP_LINUX)
  set(folders drivers programs hosts record capture ${folders} bench fuzz gpu backends/vulkan backends/hip
              backends/frameworks)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
