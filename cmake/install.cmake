# What is installed, and the packages. Every part finds the others by relative paths.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kernlap)
set(public_targets kernlap)
set(private_targets)
foreach(agent opencl preload cuda nvtx)
  if(TARGET kernlap_${agent})
    list(APPEND private_targets kernlap_${agent})
  endif()
endforeach()
if(TARGET kernlap_bench)
  list(APPEND public_targets kernlap_bench)
endif()
set_target_properties(${public_targets} ${private_targets} PROPERTIES INSTALL_RPATH "$ORIGIN")

install(TARGETS ${public_targets} EXPORT kernlap_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ${private_targets} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} NAMELINK_SKIP)
install(DIRECTORY include/kernlap TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The runtime is no part of the interface, but the linker wants to see what the library needs.
set_target_properties(kernlap_runtime PROPERTIES EXPORT_NAME runtime)
install(TARGETS kernlap_runtime EXPORT kernlap_targets LIBRARY NAMELINK_SKIP)
install(EXPORT kernlap_targets FILE kernlap-config.cmake NAMESPACE kernlap:: DESTINATION ${package_folder})
write_basic_package_version_file(kernlap-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/kernlap-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(target IN LISTS public_targets)
  string(REPLACE _ - name ${target})
  string(REGEX REPLACE "^kernlap$|-bench$" "" requires ${name})
  configure_file(cmake/kernlap.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(TARGET kernlap_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(kernlap_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS kernlap_cli)
endif()
if(TARGET kernlap_cli AND NOT CMAKE_CROSSCOMPILING AND NOT KERNLAP_SANITIZE)
  set(sorts man bash zsh fish)
  set(places man/man1/kernlap.1 bash-completion/completions/kernlap zsh/vendor-completions/_kernlap
             fish/vendor_completions.d/kernlap.fish)
  foreach(sort place IN ZIP_LISTS sorts places)
    cmake_path(GET place PARENT_PATH folder)
    add_custom_command(
      OUTPUT share/${place}
      COMMAND ${CMAKE_COMMAND} -E make_directory share/${folder}
      COMMAND kernlap_cli manual ${sort} > share/${place}
      DEPENDS kernlap_cli)
  endforeach()
  list(TRANSFORM places PREPEND share/)
  add_custom_target(kernlap_manual ALL DEPENDS ${places})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR})
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The kernlap project")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS ocl-icd-libopencl1)
  include(CPack)
endif()
