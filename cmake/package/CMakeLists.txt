# What `find_package(Ingot)` finds: in the build folder, and installed.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

function(ingot_write_config folder program)
  configure_file(IngotConfig.cmake.in ${folder}/IngotConfig.cmake @ONLY)
  configure_file(IngotAddModel.cmake ${folder}/IngotAddModel.cmake COPYONLY)
  # The compiler runs on the host, whatever a project is built for.
  write_basic_package_version_file(${folder}/IngotConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
endfunction()

ingot_write_config(${PROJECT_BINARY_DIR} ingot)

set(destination ${CMAKE_INSTALL_DATADIR}/cmake/Ingot)
file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_DATADIR}/cmake/Ingot ${CMAKE_INSTALL_FULL_BINDIR}/ingot)
ingot_write_config(${CMAKE_CURRENT_BINARY_DIR}/installed ${program})
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/installed/ DESTINATION ${destination})
