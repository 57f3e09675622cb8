add_library(ingot_options INTERFACE)
target_compile_options(ingot_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${INGOT_WERROR}>:-Werror>)
# The library of GCC 12 sets this off in stable_sort.
target_compile_options(ingot_options INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
target_compile_definitions(ingot_options INTERFACE INGOT_VERSION="${PROJECT_VERSION}")
target_include_directories(ingot_options SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ingot_options INTERFACE LLVMSupport)

# Lets `target` and its users include the top-level `folder`. Each folder is reached through an include root of its
# own, so including from a component that is not linked fails to compile.
function(ingot_expose target folder)
  set(root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# Makes the library ingot_<folder> of every source in the current folder, but for main.cpp. The other arguments are the
# components that it may use.
function(ingot_component folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(ingot_${folder} STATIC ${sources})
  ingot_expose(ingot_${folder} ${folder})
  target_link_libraries(ingot_${folder} PUBLIC ingot_options ${ARGN})
  ingot_use_precompiled(ingot_${folder} ingot_headers)
endfunction()
