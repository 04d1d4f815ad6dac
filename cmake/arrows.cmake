# Shows each target under src/ only the headers that src/arrows.txt lets its folder use.

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/arrows.txt)

# Adds `path` to the include path of every target that is defined in or below `directory`.
function(kernlap_include_below directory path)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "UTILITY|INTERFACE_LIBRARY")
      target_include_directories(${target} PRIVATE ${path})
    endif()
  endforeach()
  get_directory_property(subdirectories DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    kernlap_include_below(${subdirectory} ${path})
  endforeach()
endfunction()

# In place of src/, the targets of a folder get a tree of links to the folders that they may use.
function(kernlap_show_allowed_headers folder)
  file(STRINGS ${PROJECT_SOURCE_DIR}/src/arrows.txt line REGEX "^${folder}:")
  string(REGEX MATCHALL "[a-z]+" allowed "${line}")
  set(view ${PROJECT_BINARY_DIR}/views/${folder}/src)
  file(REMOVE_RECURSE ${view})
  file(MAKE_DIRECTORY ${view})
  foreach(name IN LISTS allowed)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${view}/${name} SYMBOLIC RESULT failure)
    if(failure) # Windows lets only some users make links; the lint stage still checks the arrows
      set(view ${PROJECT_SOURCE_DIR}/src)
      break()
    endif()
  endforeach()
  kernlap_include_below(${PROJECT_SOURCE_DIR}/src/${folder} ${view})
endfunction()
