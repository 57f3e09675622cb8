# ingot_add_model(<target> MODEL <file> [NAME <name>] [TARGET <ingot target>] [WEIGHTS embedded|external]
#                 [OPS <file>...] [OPTIONS <option>...])
#
# Makes <target> a static library of the compiled model. If <target> exists, it links the new library <target>_<name>
# instead. Ingot's docs/embedding.md has the rest.

cmake_policy(VERSION 3.20...3.25)

function(_ingot_json_list result json key)
  set(items)
  string(JSON count LENGTH "${json}" ${key})
  while(count GREATER 0)
    math(EXPR count "${count} - 1")
    string(JSON item GET "${json}" ${key} ${count})
    list(PREPEND items "${item}")
  endwhile()
  set(${result} "${items}" PARENT_SCOPE)
endfunction()

# `native` is the processor that runs the build.
function(_ingot_choose_target result given)
  if(CMAKE_CROSSCOMPILING AND given STREQUAL "native")
    message(FATAL_ERROR "ingot_add_model: TARGET native is this machine's processor, but the build is for another")
  elseif(NOT given STREQUAL "")
    set(${result} "${given}" PARENT_SCOPE)
  elseif(CMAKE_CROSSCOMPILING)
    message(STATUS "ingot_add_model: taking TARGET portable; name the processor for faster code")
    set(${result} portable PARENT_SCOPE)
  else()
    set(${result} native PARENT_SCOPE)
  endif()
endfunction()

# Asks what a compile would write. That does not read the model, which the build may have yet to make.
function(_ingot_dry_run result)
  get_target_property(program Ingot::ingot IMPORTED_LOCATION)
  execute_process(COMMAND "${program}" compile ${ARGN} -o . --dry-run
    RESULT_VARIABLE status OUTPUT_VARIABLE plan ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "ingot_add_model: ${program} failed (${status}):\n${errors}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${program}")
  set(${result} "${plan}" PARENT_SCOPE)
endfunction()

function(_ingot_add_library library folder files plan)
  add_library(${library} STATIC ${files})
  target_include_directories(${library} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  target_compile_features(${library} PRIVATE cxx_std_17)
  string(JSON processor GET "${plan}" processor)
  _ingot_json_list(flags "${plan}" compiler_flags)
  if(processor STREQUAL "microcontroller")
    set(flags -fno-exceptions) # The toolchain file knows the core and the ABI.
  elseif(NOT CMAKE_SYSTEM_NAME STREQUAL "Generic")
    set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  foreach(flag -O2 ${flags})
    target_compile_options(${library} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:${flag}>")
  endforeach()
  if(files MATCHES "_pool\\.cpp(;|$)")
    find_package(Threads REQUIRED)
    target_link_libraries(${library} PRIVATE Threads::Threads)
  endif()
  if(processor STREQUAL "gpu")
    if(NOT CMAKE_CUDA_COMPILER_LOADED)
      message(FATAL_ERROR "ingot_add_model: TARGET cuda needs CUDA among the project's languages")
    endif()
    target_compile_features(${library} PRIVATE cuda_std_17)
    target_include_directories(${library} SYSTEM PUBLIC ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  endif()
endfunction()

function(ingot_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODEL;NAME;TARGET;WEIGHTS" "OPS;OPTIONS")
  list(REMOVE_ITEM arg_KEYWORDS_MISSING_VALUES OPS OPTIONS)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ingot_add_model: unknown arguments: ${arg_UNPARSED_ARGUMENTS}; Ingot's own go after OPTIONS")
  elseif(arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "ingot_add_model: no value follows ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_MODEL)
    message(FATAL_ERROR "ingot_add_model: MODEL is missing")
  elseif(arg_OPTIONS MATCHES "(^|;)(-o|--output|--depfile|--dry-run|--package)(=|;|$)")
    message(FATAL_ERROR "ingot_add_model: ${CMAKE_MATCH_2} cannot be among the OPTIONS")
  endif()

  cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
  set(inputs "${arg_MODEL}")
  set(arguments "${arg_MODEL}" ${arg_OPTIONS})
  foreach(path IN LISTS arg_OPS)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    list(APPEND inputs "${path}")
    list(APPEND arguments --ops "${path}")
  endforeach()
  if(DEFINED arg_TARGET OR NOT arg_OPTIONS MATCHES "(^|;)--target(=|;)")
    _ingot_choose_target(processor "${arg_TARGET}")
    list(APPEND arguments --target ${processor})
  endif()
  if(DEFINED arg_WEIGHTS)
    list(APPEND arguments --weights ${arg_WEIGHTS})
  endif()
  if(NOT DEFINED arg_NAME AND NOT TARGET ${target} AND NOT arg_OPTIONS MATCHES "(^|;)--name(=|;)")
    string(MAKE_C_IDENTIFIER ${target} arg_NAME)
  endif()
  if(DEFINED arg_NAME)
    list(APPEND arguments --name ${arg_NAME})
  endif()

  _ingot_dry_run(plan ${arguments})
  string(JSON name GET "${plan}" name)
  set(library ${target})
  if(TARGET ${target})
    set(library ${target}_${name})
    # Unlike target_link_libraries, this goes with either of that command's signatures.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ingot/${library}")
  _ingot_json_list(files "${plan}" files)
  list(TRANSFORM files PREPEND "${folder}/")
  set(forget)
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    # CMake adds each depfile to the ones before, so a file that is gone would cause a compile in every build.
    set(forget COMMAND "${CMAKE_COMMAND}" -E rm -f
      "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${library}.dir/compiler_depend.internal")
  endif()
  add_custom_command(
    OUTPUT ${files}
    COMMAND Ingot::ingot compile ${arguments} -o "${folder}" --depfile "${folder}/${name}.d"
    ${forget}
    DEPENDS Ingot::ingot ${inputs}
    DEPFILE "${folder}/${name}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling the model ${name}"
    VERBATIM)
  _ingot_add_library(${library} "${folder}" "${files}" "${plan}")
  if("${folder}/${name}.weights" IN_LIST files)
    set_target_properties(${library} PROPERTIES INGOT_WEIGHTS_FILE "${folder}/${name}.weights")
  endif()
endfunction()
