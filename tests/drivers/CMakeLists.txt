add_library(scripted_opencl MODULE scripted_opencl.cpp scripted_opencl_info.cpp)
target_link_libraries(scripted_opencl PRIVATE opencl_headers Threads::Threads)
kernlap_make_agent(scripted_opencl)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/scripted.icd CONTENT "$<TARGET_FILE:scripted_opencl>\n")

add_library(counting_layer MODULE counting_layer.cpp)
target_link_libraries(counting_layer PRIVATE opencl_headers ${CMAKE_DL_LIBS})
set_target_properties(counting_layer PROPERTIES CXX_VISIBILITY_PRESET default)

add_dependencies(end_to_end scripted_opencl counting_layer)
