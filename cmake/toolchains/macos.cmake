# macOS on Arm, with Zig's Clang, which brings that system's C headers and libc++.
# CMAKE_FIND_ROOT_PATH names the target's libraries.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER zig cc -target aarch64-macos.14.0)
set(CMAKE_CXX_COMPILER zig c++ -target aarch64-macos.14.0)
set(CMAKE_CXX_FLAGS_INIT -fno-sanitize=undefined) # which Zig turns on where it does not optimise
find_program(CMAKE_AR llvm-ar-19 REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib-19 REQUIRED)
find_program(CMAKE_INSTALL_NAME_TOOL llvm-install-name-tool-19 REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/only_the_target.cmake)
