add_executable(launcher launcher.cpp)
target_link_libraries(launcher PRIVATE example_opencl Threads::Threads)
add_dependencies(end_to_end launcher)
