find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NOMINSIZE bench.cpp events.cpp module.cpp queue.cpp zones.cpp)
target_link_libraries(_native PRIVATE kernlap_harness kernlap_export kernlap_import kernlap_report)
# The project's warnings are not for nanobind's headers.
target_include_directories(_native SYSTEM PRIVATE ${NB_DIR}/include)
set_target_properties(nanobind-static PROPERTIES COMPILE_OPTIONS -w UNITY_BUILD OFF)
# The second is a conda environment's lib folder. Its C++ runtime must be the one that is loaded, as
# the packages that are imported later need it.
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR};$ORIGIN/../../..")
install(TARGETS _native LIBRARY DESTINATION .)
