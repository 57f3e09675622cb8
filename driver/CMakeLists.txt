find_package(CLI11 2.1 REQUIRED)
include(GNUInstallDirs)

ingot_component(driver ingot_frontend ingot_passes ingot_codegen)
ingot_embed(ingot_driver harness harness/main.cpp harness/calls.h harness/host.h harness/models.h harness/gpu.h)
ingot_embed(ingot_driver module harness/module.h)
ingot_embed(ingot_driver gpu harness/gpu/main.cpp)
ingot_embed(ingot_driver board harness/board/main.cpp harness/board/board.ld harness/board/cortex_m.S
  harness/board/riscv.S)
ingot_embed(ingot_driver packages packages/library.cmake packages/library.properties packages/example.ino
  packages/module.yml packages/Kconfig packages/zephyr.cmake packages/esp_idf.cmake packages/idf_component.yml)
file(GLOB page_files CONFIGURE_DEPENDS inspecting/page/*.css inspecting/page/*.html inspecting/page/*.js)
ingot_embed(ingot_driver page ${page_files})
target_link_libraries(ingot_driver PRIVATE CLI11::CLI11)
# Optimizing CLI11 would double the time to build it, for code that runs once.
file(GLOB option_sources CONFIGURE_DEPENDS options/*.cpp)
ingot_optimize(-O0 arguments.cpp ${option_sources})

add_executable(ingot main.cpp)
# glibc's allocator scatters a large graph's small objects, so that each pass over them misses the caches more.
find_library(JEMALLOC libjemalloc_pic.a REQUIRED)
find_package(Threads REQUIRED)
target_link_libraries(ingot PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${JEMALLOC}> Threads::Threads ingot_driver)
# LLVM asks for Z3, of which Ingot uses nothing.
target_link_options(ingot PRIVATE LINKER:--as-needed)
set_target_properties(ingot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_dependencies(ingot ingot-clang)

install(TARGETS ingot)
