# CPack reads this once for each kind of package.
if(CPACK_GENERATOR STREQUAL DEB)
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_FILE})
endif()

# It comes back with the package's files in place, and moves those that Debian keeps elsewhere.
if(CPACK_TEMPORARY_DIRECTORY AND EXISTS ${CPACK_TEMPORARY_DIRECTORY}/usr/share/zsh/site-functions)
  set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  file(RENAME ${share}/doc/ingot/LICENSE ${share}/doc/ingot/copyright)
endif()
