# What writers and readers of rings share.
kernlap_add_folder(record SOURCES control.cpp USES base)
# Under a sanitizer, a busy collector is slow enough to be taken for one that has stopped.
set(slowdown 1)
if(KERNLAP_SANITIZE)
  set(slowdown 60)
endif()
target_compile_definitions(kernlap_record PRIVATE KERNLAP_SLOWDOWN=${slowdown})

# The one owner of a process's rings. Agents and the library link it, and so share it.
add_library(kernlap_runtime SHARED definition_log.cpp runtime.cpp segment.cpp)
target_link_libraries(kernlap_runtime PRIVATE kernlap_record outside::xxhash)
set_target_properties(kernlap_runtime PROPERTIES SOVERSION 4) # its layout_version
if(KERNLAP_LINUX)
  target_sources(kernlap_runtime PRIVATE loaded_modules.cpp python_interpreter.cpp stack_taker.cpp)
  target_link_libraries(kernlap_runtime PRIVATE kernlap_base_stacks ${CMAKE_DL_LIBS})
endif()
kernlap_make_agent(kernlap_runtime)
