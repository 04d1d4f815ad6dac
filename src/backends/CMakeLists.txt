foreach(backend opencl cuda nvtx)
  add_subdirectory(${backend})
endforeach()
