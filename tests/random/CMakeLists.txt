file(GLOB tester_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER tester_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(random_tester STATIC ${tester_sources})
target_link_libraries(random_tester PUBLIC random_graphs cuda_stand_in)
target_compile_options(random_tester PRIVATE -O0)
ingot_use_precompiled(random_tester ingot_unoptimized_headers)

find_package(CLI11 2.1 REQUIRED)
add_executable(random_runner main.cpp)
target_link_libraries(random_runner PRIVATE random_tester CLI11::CLI11)
target_compile_options(random_runner PRIVATE -O0)
add_test(NAME random COMMAND random_runner native avx2 portable --count 60 --failures random-failures)
add_test(NAME random_elsewhere
  COMMAND random_runner cortex-m0 cortex-m4 cortex-m55 cuda --count 10 --failures random-failures)
