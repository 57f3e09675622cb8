# For add_subdirectory or FetchContent, or to install for find_package(@NAME@). Link @NAME@::@NAME@.
cmake_minimum_required(VERSION 3.18...3.25)
project(@NAME@ LANGUAGES @LANGUAGES@)
include(GNUInstallDirs)

add_library(@NAME@ STATIC @SOURCES@)
add_library(@NAME@::@NAME@ ALIAS @NAME@)
target_include_directories(@NAME@ PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(@NAME@ PRIVATE cxx_std_17)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(@NAME@ PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2>")
endif()
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Generic")
  set_target_properties(@NAME@ PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()
@MORE@
install(TARGETS @NAME@ EXPORT @NAME@)
install(FILES @HEADERS@ TYPE INCLUDE)
install(EXPORT @NAME@ NAMESPACE @NAME@:: FILE @NAME@Config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/@NAME@)
