# The functions with which src/backends/CMakeLists.txt lists the back ends, and with which the
# folder of each says what it consists of. docs/adding-a-backend.md shows them in use.

# Lists the back end in `folder`, which has the folder's name. One that is FOR_TESTS is built only
# with the tests, and only into the program kernlap_for_tests, so it is in nothing that is installed.
function(kernlap_list_backend folder)
  cmake_parse_arguments(PARSE_ARGV 1 backend "FOR_TESTS" "" "")
  cmake_path(GET folder FILENAME name)
  if(NOT backend_FOR_TESTS)
    set(descriptor_target kernlap_backends)
    set_property(GLOBAL APPEND PROPERTY KERNLAP_BACKENDS ${name})
  elseif(KERNLAP_BUILD_TESTS AND KERNLAP_LINUX)
    set(descriptor_target kernlap_for_tests)
    set_property(GLOBAL APPEND PROPERTY KERNLAP_TEST_BACKENDS ${name})
  else()
    return()
  endif()
  # The two functions below run inside this call, and read `descriptor_target` and
  # `backend_FOR_TESTS`.
  add_subdirectory(${folder} ${name})
endfunction()

# Says where the sources of a back end go, apart from those of its agents:
#
#   DESCRIPTOR  the descriptor and all that it points to; built on Linux
#   VENDOR_API  loads the vendor's library for the other parts; built on every system
#   LIBRARY     public markers, timers and C functions, for libkernlap; built on every system
#   HARNESS     members of the public bench::State, for libkernlap_bench
#
# LIBRARIES names what these sources need, such as the vendor's headers.
function(kernlap_add_backend)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "DESCRIPTOR;VENDOR_API;LIBRARY;HARNESS;LIBRARIES")
  target_sources(${descriptor_target} PRIVATE ${arg_VENDOR_API})
  target_link_libraries(${descriptor_target} PUBLIC ${arg_LIBRARIES})
  target_sources(kernlap PRIVATE ${arg_LIBRARY})
  if(KERNLAP_LINUX)
    target_sources(${descriptor_target} PRIVATE ${arg_DESCRIPTOR})
  endif()
  if(KERNLAP_LINUX AND KERNLAP_BUILD_TOOLS)
    target_sources(kernlap_harness PRIVATE ${arg_HARNESS})
  endif()
endfunction()

# Builds libkernlap_NAME.so, to be loaded into profiled programs, and has it installed. Call it only
# on Linux.
function(kernlap_add_agent name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(kernlap_${name} MODULE ${arg_SOURCES})
  target_link_libraries(kernlap_${name} PRIVATE ${arg_LIBRARIES})
  kernlap_make_agent(kernlap_${name})
  if(backend_FOR_TESTS)
    add_dependencies(kernlap_for_tests kernlap_${name})
  else()
    add_dependencies(kernlap_agents kernlap_${name})
    set_property(GLOBAL APPEND PROPERTY KERNLAP_INSTALLED_AGENTS kernlap_${name})
  endif()
endfunction()

# Gives `target` a definition of backends::descriptors() that returns the named back ends.
function(kernlap_define_descriptors target)
  list(LENGTH ARGN count)
  set(declarations "")
  set(addresses "")
  foreach(name IN LISTS ARGN)
    string(APPEND declarations "namespace kernlap::${name} { extern const backends::Descriptor descriptor; }\n")
    string(APPEND addresses "&${name}::descriptor, ")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}_descriptors.cpp)
  configure_file(descriptors.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
  # As an object of its own, the product's list is left out of a program that has another.
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Turns the list into C++.
function(kernlap_end_backend_list)
  set(backends "")
  if(KERNLAP_LINUX)
    get_property(backends GLOBAL PROPERTY KERNLAP_BACKENDS)
  endif()
  kernlap_define_descriptors(kernlap_backends ${backends})
  if(TARGET kernlap_for_tests)
    get_property(test_backends GLOBAL PROPERTY KERNLAP_TEST_BACKENDS)
    kernlap_define_descriptors(kernlap_for_tests ${backends} ${test_backends})
  endif()
endfunction()

# The very objects of the kernlap program, linked with a longer list of back ends.
if(KERNLAP_BUILD_TESTS AND KERNLAP_LINUX)
  add_executable(kernlap_for_tests $<TARGET_OBJECTS:kernlap_cli>)
  target_link_libraries(kernlap_for_tests PRIVATE $<TARGET_PROPERTY:kernlap_cli,LINK_LIBRARIES>)
  add_dependencies(kernlap_for_tests kernlap_cli)
endif()
