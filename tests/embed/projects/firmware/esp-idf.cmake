# Stands in for the function of ESP-IDF's that a component calls, with its usual C++ options.
function(idf_component_register)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "SRCS;INCLUDE_DIRS")
  add_library(component STATIC ${arg_SRCS})
  target_include_directories(component PUBLIC ${arg_INCLUDE_DIRS})
  target_compile_options(component PRIVATE -Og -std=gnu++2b -fno-exceptions -fno-rtti)
  set(COMPONENT_LIB component PARENT_SCOPE)
endfunction()

add_subdirectory(${PACKAGE} package)
target_link_libraries(firmware PRIVATE component)
