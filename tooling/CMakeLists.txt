# A program of its own, so that only --ops and `ingot audit` pay for loading Clang.
find_library(CLANG_CPP clang-cpp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)

add_executable(ingot-clang main.cpp audit.cpp parse.cpp)
ingot_expose(ingot-clang tooling)
file(GLOB stand_ins CONFIGURE_DEPENDS include/*.h)
ingot_embed(ingot-clang includes ${PROJECT_SOURCE_DIR}/runtime-min/op.h ${stand_ins})
target_include_directories(ingot-clang SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(ingot-clang PRIVATE INGOT_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
# The time goes into Clang's library, and optimizing its headers would triple the time to build.
target_compile_options(ingot-clang PRIVATE $<TARGET_PROPERTY:ingot_options,INTERFACE_COMPILE_OPTIONS> -O0)
target_link_libraries(ingot-clang PRIVATE ${CLANG_CPP} LLVM)
set_target_properties(ingot-clang PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS ingot-clang)
install(FILES ${PROJECT_SOURCE_DIR}/runtime-min/op.h DESTINATION include/ingot)
