# How every target of the project is compiled, and where it lands in the build tree.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Most of the compiler's time goes to the standard headers, so a folder is compiled as one unit.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(APPLE)
  add_link_options(LINKER:-dead_strip)
else()
  add_link_options(LINKER:--gc-sections LINKER:--as-needed)
endif()
# With an RPATH in place of a RUNPATH, the loader also searches the interpreter's own. In a virtual
# environment on top of conda, `import kernlap` then loads conda's libstdc++, which its packages need.
if(SKBUILD AND KERNLAP_LINUX)
  add_link_options(LINKER:--disable-new-dtags)
endif()
if(WIN32)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>) # a folder has too many sections otherwise
endif()
add_compile_definitions(KERNLAP_VERSION="${PROJECT_VERSION}")
# Packing a record's fields into vector moves makes loads wait for the narrower stores before them.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-tree-slp-vectorize>)
# Intel's Skylake and its successors decode a jump slowly if it touches a 32-byte boundary.
if(KERNLAP_LINUX AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wa,-mbranches-within-32B-boundaries>)
endif()
# Clang reports what libstdc++ 12 itself uses in std::stable_sort.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)
if(KERNLAP_WERROR)
  add_compile_options(-Werror)
endif()
if(KERNLAP_SANITIZE)
  # Sanitized code is not optimised, which would take longer than its tests run.
  set(sanitizing -O0 -UNDEBUG -g1 -fsanitize=${KERNLAP_SANITIZE} -fno-sanitize-recover=all)
  if(KERNLAP_SANITIZE MATCHES fuzzer)
    set(standard_library ${CMAKE_CURRENT_LIST_DIR}/standard_library.ignorelist)
    list(APPEND sanitizing -fsanitize-ignorelist=${standard_library}
         -fsanitize-coverage-ignorelist=${standard_library})
  endif()
  add_compile_options("$<$<NOT:$<IN_LIST:$<TARGET_PROPERTY:NAME>,${KERNLAP_UNSANITIZED}>>:${sanitizing}>")
  add_link_options(-fsanitize=${KERNLAP_SANITIZE})
endif()

# One folder of src/ as the static library kernlap_NAME. USES names the targets that it links
# to, LIBRARIES the outside libraries that its sources (never its headers) need.
function(kernlap_add_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LIBRARIES")
  add_library(kernlap_${name} STATIC ${arg_SOURCES})
  target_include_directories(kernlap_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  list(TRANSFORM arg_USES PREPEND kernlap_)
  target_link_libraries(kernlap_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()

# Makes a shared object fit to live inside someone else's program: it brings its own C++ runtime,
# exports only the C symbols that it marks, and is never unloaded under its own threads.
function(kernlap_make_agent target)
  if(WIN32)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  if(NOT KERNLAP_LINUX)
    return()
  endif()
  set(exports ${PROJECT_SOURCE_DIR}/cmake/agent_exports.map)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete
                      LINKER:--version-script=${exports} LINKER:-Bsymbolic)
  if(NOT KERNLAP_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs)
  endif()
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
endfunction()

# Makes a shared library export only its public interface, under a versioned name.
function(kernlap_make_public target)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/library_exports.map)
  target_compile_definitions(${target} PRIVATE KERNLAP_BUILDING)
  if(KERNLAP_LINUX)
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  endif()
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports} SOVERSION 0)
endfunction()
