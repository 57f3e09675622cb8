# Stands in for the functions of Zephyr's that a module calls, with its usual C++ options.
add_library(everywhere INTERFACE)
target_compile_options(everywhere INTERFACE -Os -ffreestanding
  "$<$<COMPILE_LANGUAGE:CXX>:-std=c++11;-nostdinc++;-fno-exceptions;-fno-rtti>")
target_link_libraries(firmware PRIVATE everywhere)

function(zephyr_include_directories)
  target_include_directories(everywhere INTERFACE ${ARGV})
endfunction()

macro(zephyr_library_named name)
  set(library ${name})
  add_library(${name} STATIC)
  target_link_libraries(${name} PRIVATE everywhere)
  target_link_libraries(firmware PRIVATE ${name})
endmacro()

function(zephyr_library_sources)
  target_sources(${library} PRIVATE ${ARGV})
endfunction()

function(zephyr_library_compile_options)
  add_library(later INTERFACE)
  target_compile_options(later INTERFACE ${ARGV})
  target_link_libraries(${library} PRIVATE later)
endfunction()

set(CONFIG_INGOT_GESTURES y)
add_subdirectory(${PACKAGE}/zephyr package)
