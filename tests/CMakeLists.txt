find_package(GTest REQUIRED)
ingot_precompile(ingot_test_headers OPTIONS -O0 HEADERS <gmock/gmock.h> LIBRARIES GTest::gmock)

# Makes the test program <folder>_tests of every source in that folder. The other arguments are libraries to link, and:
#   READS_SOURCE  It finds the checkout at INGOT_SOURCE_DIR.
#   RUNS_INGOT    The same, and the compiler at INGOT_PROGRAM.
#   RUNS_CUDA     The same, and the compiler with the CUDA stand-in at INGOT_SIM_PROGRAM.
function(ingot_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 it "READS_SOURCE;RUNS_INGOT;RUNS_CUDA" "" "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(target ${folder}_tests)
  add_executable(${target} ${sources})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE GTest::gmock_main ${it_UNPARSED_ARGUMENTS})
  target_compile_options(${target} PRIVATE -O0) # They take longer to build than to run.
  ingot_use_precompiled(${target} ingot_test_headers)
  add_test(NAME ${folder} COMMAND ${target})
  if(it_READS_SOURCE OR it_RUNS_INGOT OR it_RUNS_CUDA)
    target_compile_definitions(${target} PRIVATE INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  endif()
  if(it_RUNS_INGOT OR it_RUNS_CUDA)
    target_compile_definitions(${target} PRIVATE INGOT_PROGRAM="$<TARGET_FILE:ingot>")
    add_dependencies(${target} ingot)
  endif()
  if(it_RUNS_CUDA)
    target_compile_definitions(${target} PRIVATE INGOT_SIM_PROGRAM="$<TARGET_FILE:ingot-cuda-sim>")
    add_dependencies(${target} ingot-cuda-sim)
  endif()
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(random_graphs STATIC ${support_sources})
target_include_directories(random_graphs PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(random_graphs PUBLIC ingot_driver)
ingot_use_precompiled(random_graphs ingot_headers)
add_subdirectory(stand_in)
add_subdirectory(random)

ingot_tests(ir ingot_ir)
ingot_tests(frontend ingot_frontend)
ingot_tests(driver ingot_driver RUNS_INGOT)
ingot_tests(passes random_graphs LLVMFileCheck READS_SOURCE)
ingot_tests(emitted random_graphs READS_SOURCE)
ingot_tests(debug random_graphs RUNS_INGOT)
ingot_tests(tester random_tester RUNS_INGOT)
ingot_tests(grad random_graphs RUNS_INGOT)
ingot_tests(cuda cuda_stand_in random_graphs RUNS_CUDA)
ingot_tests(custom ingot_driver RUNS_CUDA)
ingot_tests(embed random_graphs RUNS_CUDA)

ingot_tests(stream random_graphs)
target_sources(stream_tests PRIVATE frontend/onnx_builder.cpp)

ingot_tests(limits ingot_driver RUNS_INGOT)
target_sources(limits_tests PRIVATE frontend/onnx_builder.cpp fuzz/readers.cpp)

# `./dev fuzz` builds these with the sanitizers. Here they are only kept in step.
add_library(fuzzer_parts OBJECT fuzz/libfuzzer/mutate.cpp fuzz/libfuzzer/target.cpp)
target_include_directories(fuzzer_parts PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzzer_parts PRIVATE ingot_frontend ingot_protos)
target_compile_options(fuzzer_parts PRIVATE -O0)
add_dependencies(fuzzer_parts ingot_frontend)

# Widths that this processor has run as its instructions, and the others as plain arrays.
ingot_tests(runtime ingot_options READS_SOURCE)
# On a processor with AVX10, Clang 19 warns of the features that it has itself detected.
target_compile_options(runtime_tests PRIVATE -O1 -march=native
                       $<$<CXX_COMPILER_ID:Clang>:-Wno-invalid-feature-combination>)
set_target_properties(runtime_tests PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# The same bounds hold where a product is rounded before it is added.
add_executable(unfused_tests runtime/bounds_test.cpp)
target_include_directories(unfused_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(unfused_tests PRIVATE GTest::gtest_main ingot_options)
target_compile_definitions(unfused_tests PRIVATE INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(unfused_tests PRIVATE -O1 -ffp-contract=off)
add_test(NAME unfused COMMAND unfused_tests)

find_package(CLI11 2.1 REQUIRED)
find_package(Threads REQUIRED)
file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.cpp)
add_executable(conformance_runner ${conformance_sources})
target_include_directories(conformance_runner PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(conformance_runner PRIVATE cuda_stand_in CLI11::CLI11 Threads::Threads)
target_compile_options(conformance_runner PRIVATE -O0)

add_executable(oracle_runner oracle/main.cpp)
target_include_directories(oracle_runner PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(oracle_runner PRIVATE random_graphs CLI11::CLI11)
target_compile_options(oracle_runner PRIVATE -O0)

# An operator's file is plain C++ to any compiler.
file(GLOB custom_samples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/samples/custom/*.cpp)
add_library(custom_samples OBJECT ${custom_samples})
configure_file(${PROJECT_SOURCE_DIR}/runtime-min/op.h op/ingot/op.h COPYONLY)
target_include_directories(custom_samples PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/op)
