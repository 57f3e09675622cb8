find_package(GTest REQUIRED)
ingot_precompile(ingot_test_headers OPTIONS -O0 HEADERS <gmock/gmock.h> LIBRARIES GTest::gmock)

# Makes the test program <folder>_tests of every source in that folder. The other arguments are libraries to link.
function(ingot_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${folder}_tests PRIVATE GTest::gmock_main ${ARGN})
  target_compile_options(${folder}_tests PRIVATE -O0) # They take longer to build than to run.
  ingot_use_precompiled(${folder}_tests ingot_test_headers)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

ingot_tests(ir ingot_ir)
ingot_tests(frontend ingot_frontend)

ingot_tests(driver ingot_driver)
target_compile_definitions(driver_tests PRIVATE
  INGOT_PROGRAM="$<TARGET_FILE:ingot>" INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(driver_tests ingot)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(random_graphs STATIC ${support_sources})
target_include_directories(random_graphs PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(random_graphs PUBLIC ingot_driver)
ingot_use_precompiled(random_graphs ingot_headers)
ingot_tests(passes random_graphs LLVMFileCheck)
ingot_tests(emitted random_graphs)
ingot_tests(stream random_graphs)
ingot_tests(debug random_graphs)
target_compile_definitions(debug_tests PRIVATE
  INGOT_PROGRAM="$<TARGET_FILE:ingot>" INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(debug_tests ingot)
ingot_tests(grad random_graphs)
target_compile_definitions(grad_tests PRIVATE
  INGOT_PROGRAM="$<TARGET_FILE:ingot>" INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(grad_tests ingot)
target_sources(stream_tests PRIVATE frontend/onnx_builder.cpp)
target_compile_definitions(passes_tests PRIVATE INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(emitted_tests PRIVATE INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(stand_in)
ingot_tests(cuda cuda_stand_in random_graphs)
target_compile_definitions(cuda_tests PRIVATE INGOT_PROGRAM="$<TARGET_FILE:ingot>"
  INGOT_SIM_PROGRAM="$<TARGET_FILE:ingot-cuda-sim>" INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(cuda_tests ingot ingot-cuda-sim)

# Widths that this processor has run as its instructions, and the others as plain arrays.
ingot_tests(runtime ingot_options)
target_compile_options(runtime_tests PRIVATE -O1 -march=native)
set_target_properties(runtime_tests PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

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

ingot_tests(custom ingot_driver)
target_compile_definitions(custom_tests PRIVATE
  INGOT_PROGRAM="$<TARGET_FILE:ingot>" INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(custom_tests ingot ingot-cuda-sim)

# An operator's file is plain C++ to any compiler.
file(GLOB custom_samples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/samples/custom/*.cpp)
add_library(custom_samples OBJECT ${custom_samples})
configure_file(${PROJECT_SOURCE_DIR}/runtime-min/op.h op/ingot/op.h COPYONLY)
target_include_directories(custom_samples PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/op)

ingot_tests(embed random_graphs)
target_compile_definitions(embed_tests PRIVATE INGOT_PROGRAM="$<TARGET_FILE:ingot>"
  INGOT_SIM_PROGRAM="$<TARGET_FILE:ingot-cuda-sim>" INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(embed_tests ingot ingot-cuda-sim)
