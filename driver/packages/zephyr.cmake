if(CONFIG_INGOT_@UPPER@)
  set(sources @SOURCES@)
  list(TRANSFORM sources PREPEND ../)
  zephyr_include_directories(..)
  zephyr_library_named(ingot_@NAME@)
  zephyr_library_sources(${sources})
  # These follow Zephyr's own options, so the application keeps its standard and its optimization.
  zephyr_library_compile_options(-std=c++17 -O2)
endif()
