# Precompiled library headers halve the time of Clang's build. GCC gains little from them.

# Makes a set of headers, compiled with the options that follow. Whatever uses it must be optimized alike.
function(ingot_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "HEADERS;OPTIONS;LIBRARIES")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(${name} PRIVATE ingot_options ${given_LIBRARIES})
  target_compile_options(${name} PRIVATE ${given_OPTIONS})
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <cmath> <functional> <map> <memory> <numeric> <optional>
    <set> <span> <stdexcept> <string> <unordered_map> <variant> <vector> <llvm/ADT/STLExtras.h>
    <llvm/ADT/StringExtras.h> <llvm/Support/raw_ostream.h> ${given_HEADERS})
endfunction()

function(ingot_use_precompiled target name)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    set_target_properties(${target} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM ${name})
    add_dependencies(${target} ${name})
  endif()
endfunction()

# Builds some of a target's sources at another level of optimization than its precompiled headers have.
function(ingot_optimize level)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS ${level})
  set_property(SOURCE ${ARGN} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

ingot_precompile(ingot_headers)
ingot_precompile(ingot_unoptimized_headers OPTIONS -O0)
