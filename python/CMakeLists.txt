find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NOMINSIZE events.cpp module.cpp zones.cpp)
target_link_libraries(_native PRIVATE kernlap_harness kernlap_report)
set_target_properties(nanobind-static PROPERTIES COMPILE_OPTIONS -w UNITY_BUILD OFF)
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
install(TARGETS _native LIBRARY DESTINATION .)
