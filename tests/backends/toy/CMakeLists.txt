kernlap_add_backend(DESCRIPTOR descriptor.cpp)
kernlap_add_agent(toy SOURCES agent.cpp LIBRARIES kernlap_record kernlap_runtime)

# The rest stands for the vendor's library and for a user's program.
add_library(toy SHARED toy_api.cpp)
target_link_libraries(toy PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(toy PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/toy)
add_executable(toy_program toy_program.cpp)
target_link_libraries(toy_program PRIVATE toy)
add_dependencies(kernlap_for_tests toy_program)
