cmake_minimum_required(VERSION 3.25)
project(Ingot VERSION 0.1.0 LANGUAGES C CXX)

option(INGOT_TESTS "Build the tests" OFF)
option(INGOT_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
include(cmake/Component.cmake)
include(cmake/Embed.cmake)

add_subdirectory(ir)
add_subdirectory(frontend)
add_subdirectory(passes)
add_subdirectory(codegen)
add_subdirectory(driver)

if(INGOT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
