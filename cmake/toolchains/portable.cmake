# Any Linux with glibc 2.28 and the C++ runtime of GCC 8. KERNLAP_ARCHITECTURE is x86_64 or aarch64.
# scripts/portable.sh gathers the compiler and the libraries, and says how the C++ runtime is linked.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KERNLAP_ARCHITECTURE)
if(NOT KERNLAP_ARCHITECTURE STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${KERNLAP_ARCHITECTURE})
endif()

cmake_path(SET portable_tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../.tools)
set(portable_programs ${portable_tools}/portable-compiler-${KERNLAP_ARCHITECTURE}/bin)
set(portable_libraries ${portable_tools}/portable-libraries-${KERNLAP_ARCHITECTURE})

set(CMAKE_C_COMPILER ${portable_programs}/${KERNLAP_ARCHITECTURE}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${portable_programs}/${KERNLAP_ARCHITECTURE}-conda-linux-gnu-g++)
set(CMAKE_FIND_ROOT_PATH ${portable_libraries})
set(ENV{PKG_CONFIG_LIBDIR} ${portable_libraries}/usr/lib/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")
include(${CMAKE_CURRENT_LIST_DIR}/only_the_target.cmake)
# The path of a toolkit on the builder's machine would be compiled in.
set(CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit ON)

# These releases of GCC warn falsely of the standard library's copies, in fmt's code above all.
set(CMAKE_CXX_FLAGS_INIT "-Wno-stringop-overflow -Wno-stringop-overread -Wno-array-bounds")
# Before glibc 2.34, these were libraries apart from libc.
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT "-pthread -ldl -lrt")

# What is linked in is not exported, so it cannot stand in for a program's own copy, nor the reverse.
file(GLOB portable_archives RELATIVE ${portable_libraries}/usr/lib ${portable_libraries}/usr/lib/*.a)
list(JOIN portable_archives ":" portable_archives)
foreach(sort EXE SHARED MODULE)
  set(CMAKE_${sort}_LINKER_FLAGS_INIT "-L${portable_libraries}/usr/lib -Wl,--exclude-libs,${portable_archives}")
endforeach()
