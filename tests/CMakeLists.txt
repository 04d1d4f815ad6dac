find_package(GTest REQUIRED)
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

foreach(folder drivers programs trace collect analyze report timing fuzz gpu)
  add_subdirectory(${folder})
endforeach()
