# What is installed beside the programs, and the Debian package and the archive that CPack makes of it all.
include(GNUInstallDirs)

# The compiler writes these from its own table of options.
function(ingot_install_printed name destination)
  set(file ${PROJECT_BINARY_DIR}/share/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
  add_custom_command(OUTPUT ${file} COMMAND ingot ${ARGN} > ${file} DEPENDS ingot VERBATIM)
  target_sources(ingot_usage PRIVATE ${file})
  install(FILES ${file} DESTINATION ${destination})
endfunction()

add_custom_target(ingot_usage ALL)
ingot_install_printed(ingot.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
ingot_install_printed(ingot ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
ingot_install_printed(ingot.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
ingot_install_printed(_ingot ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completion zsh)

set(documents ${CMAKE_INSTALL_DATADIR}/doc/ingot)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents})
# The programs hold code of these, whose licences ask that their notices go along.
foreach(package libaec-dev libcli11-dev libeigen3-dev libflatbuffers-dev libhdf5-dev libjemalloc-dev libprotobuf-dev
    llvm-19-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${documents}/third-party RENAME ${package} OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME ingot)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME ingot-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "Ingot maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler from trained neural networks to standalone C++ or CUDA")
set(CPACK_PACKAGE_DESCRIPTION "Ingot compiles an ONNX, TFLite or nnabla model, ahead of time, to source that
depends on nothing: one function, and a fixed amount of memory that the caller
owns.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What builds emitted code, the headers with which Clang reads operators, and a library that dpkg-shlibdeps misses.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "g++ | c++-compiler, libclang-common-${LLVM_VERSION_MAJOR}-dev, libllvm${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS graphviz)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "cmake, g++-aarch64-linux-gnu, gcc-arm-none-eabi, libnewlib-arm-none-eabi, qemu-system-arm, qemu-user")
include(CPack)
