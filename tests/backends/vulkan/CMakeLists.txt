# A program that uses Vulkan, and a driver that stands for a GPU. The program holds its shaders, so
# it also runs on a machine that cannot compile them.
find_program(glslang_PROGRAM glslangValidator REQUIRED)
find_library(vulkan_loader_LIBRARY vulkan REQUIRED)

# Compiles spin.comp into the array `name`, in a header of that name.
function(add_spin_shader name)
  add_custom_command(
    OUTPUT ${name}.h
    COMMAND ${glslang_PROGRAM} --quiet -V ${ARGN} --vn ${name} -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.h spin.comp
    DEPENDS spin.comp
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  target_sources(vulkan_program PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.h)
endfunction()

add_executable(vulkan_program gpu.cpp vulkan_program.cpp)
target_include_directories(vulkan_program SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(vulkan_program PRIVATE kernlap::kernlap outside::vulkan_headers ${vulkan_loader_LIBRARY})
add_spin_shader(spin_without_names -g0)
add_spin_shader(spin_with_function_names)
add_spin_shader(spin_with_file_name -g)
add_spin_shader(spin_with_entry_point -e scale --source-entrypoint main)

add_library(scripted_vulkan MODULE scripted_vulkan.cpp)
target_include_directories(scripted_vulkan PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(scripted_vulkan PRIVATE outside::vulkan_headers)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/scripted_vulkan.json CONTENT [[
{"file_format_version": "1.0.0", "ICD": {"library_path": "$<TARGET_FILE:scripted_vulkan>", "api_version": "1.3.0"}}
]])

add_dependencies(end_to_end vulkan_program scripted_vulkan)
if(TARGET gpu_kit)
  add_dependencies(gpu_kit vulkan_program)
endif()

# Without libFuzzer the harness is only compiled, so that it keeps up with the code.
set(fuzz_sources fuzz_spirv.cpp ${PROJECT_SOURCE_DIR}/src/backends/vulkan/agent/spirv.cpp)
if(KERNLAP_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_spirv ${fuzz_sources})
  target_link_options(fuzz_spirv PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_spirv OBJECT ${fuzz_sources})
endif()
target_link_libraries(fuzz_spirv PRIVATE outside::xxhash)
