add_executable(launcher launcher.cpp)
target_link_libraries(launcher PRIVATE example_opencl Threads::Threads)
add_dependencies(end_to_end launcher)

add_executable(library_checks library_checks.cpp)
target_link_libraries(library_checks PRIVATE example_opencl kernlap::kernlap)
add_dependencies(end_to_end library_checks)

add_executable(scripted_benchmarks scripted_benchmarks.cpp)
target_link_libraries(scripted_benchmarks PRIVATE example_opencl kernlap::bench ${CMAKE_DL_LIBS})

add_executable(make_trace make_trace.cpp)
target_link_libraries(make_trace PRIVATE kernlap_trace)

if(TARGET kernlap_nvtx)
  add_executable(nvtx_program nvtx_program.cpp)
  target_link_libraries(nvtx_program PRIVATE cuda_headers example_opencl ${CMAKE_DL_LIBS})
endif()
