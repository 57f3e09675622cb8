# A project of its own, since all that the readers use is built with the sanitizers. `./dev fuzz` configures it.
cmake_minimum_required(VERSION 3.25)
project(IngotFuzzer LANGUAGES C CXX)

get_filename_component(root ../../.. ABSOLUTE)
set(ignored ${CMAKE_CURRENT_SOURCE_DIR}/ignored.txt)
# Bad pointers are left to AddressSanitizer.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function,null,alignment,pointer-overflow)
add_compile_options(${sanitizers} -fsanitize=fuzzer-no-link -fsanitize-ignorelist=${ignored}
  -fsanitize-coverage-ignorelist=${ignored} -O0 -gline-tables-only)
add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION _GLIBCXX_ASSERTIONS)
set(CMAKE_BUILD_TYPE None)
add_subdirectory(${root} ingot EXCLUDE_FROM_ALL)
# Optimizing all of it would take ten times as long to build.
set_source_files_properties(${root}/ir/index_atoms.cpp ${root}/ir/index_division.cpp ${root}/ir/index_expr.cpp
  ${root}/ir/type.cpp TARGET_DIRECTORY ingot_ir PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

# Of the driver, only what reads arrays is built.
add_executable(fuzzer target.cpp mutate.cpp ../readers.cpp ${root}/driver/npy.cpp ${root}/driver/read_npz.cpp)
target_compile_features(fuzzer PRIVATE cxx_std_20)
target_include_directories(fuzzer PRIVATE ${root})
target_link_libraries(fuzzer PRIVATE ingot_frontend ingot_protos)
target_link_options(fuzzer PRIVATE ${sanitizers} -fsanitize=fuzzer)
set_source_files_properties(mutate.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
