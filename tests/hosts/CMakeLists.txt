# Programs that are unlike the other tests', and must behave under kernlap as they do alone.
add_executable(cancelling_host cancelling_host.cpp)
target_link_libraries(cancelling_host PRIVATE example_opencl Threads::Threads)

add_library(function_pointers SHARED function_pointers.cpp)
set_target_properties(function_pointers PROPERTIES CXX_VISIBILITY_PRESET default)
add_executable(probing_host probing_host.cpp)
target_link_libraries(probing_host PRIVATE function_pointers ${CMAKE_DL_LIBS})

add_library(launching_plug_in MODULE launching_plug_in.cpp)
target_link_libraries(launching_plug_in PRIVATE example_opencl)
add_executable(plug_in_host plug_in_host.cpp)
target_link_libraries(plug_in_host PRIVATE ${CMAKE_DL_LIBS})

add_dependencies(end_to_end cancelling_host launching_plug_in plug_in_host probing_host)

if(NOT KERNLAP_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  foreach(sanitizer thread address)
    add_executable(${sanitizer}_sanitized_host sanitized_host.cpp)
    target_link_libraries(${sanitizer}_sanitized_host PRIVATE example_opencl Threads::Threads)
    target_compile_options(${sanitizer}_sanitized_host PRIVATE -O0 -fsanitize=${sanitizer})
    target_link_options(${sanitizer}_sanitized_host PRIVATE -fsanitize=${sanitizer})
    add_dependencies(end_to_end ${sanitizer}_sanitized_host)
  endforeach()
endif()
