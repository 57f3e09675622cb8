find_package(GTest REQUIRED)

# Makes the test program <folder>_tests of every source in that folder. The other arguments are libraries to link.
function(ingot_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${folder}_tests PRIVATE GTest::gmock_main ${ARGN})
  target_compile_options(${folder}_tests PRIVATE -O0) # They take longer to build than to run.
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

ingot_tests(ir ingot_ir)
ingot_tests(frontend ingot_frontend)

ingot_tests(driver ingot_driver)
target_compile_definitions(driver_tests PRIVATE
  INGOT_PROGRAM="$<TARGET_FILE:ingot>" INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(driver_tests ingot)
