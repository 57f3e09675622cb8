# What programs of emitted CUDA link in the place of the CUDA runtime.
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(stand_in_runtime STATIC ${runtime_sources} ${PROJECT_SOURCE_DIR}/driver/harness/gpu/main.cpp)
target_include_directories(stand_in_runtime PRIVATE include)
target_compile_options(stand_in_runtime PRIVATE -O2 $<TARGET_PROPERTY:ingot_options,INTERFACE_COMPILE_OPTIONS>)

add_library(cuda_stand_in STATIC record.cpp toolkit.cpp)
target_include_directories(cuda_stand_in PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(cuda_stand_in PUBLIC ingot_driver)
target_compile_definitions(cuda_stand_in PRIVATE
  STAND_IN_HEADERS="${CMAKE_CURRENT_SOURCE_DIR}/include" STAND_IN_LIBRARY="$<TARGET_FILE:stand_in_runtime>")
add_dependencies(cuda_stand_in stand_in_runtime)

add_executable(ingot-cuda-sim main.cpp)
target_link_libraries(ingot-cuda-sim PRIVATE cuda_stand_in)
set_target_properties(ingot-cuda-sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(stand-in-cc compiler.cpp)
target_link_libraries(stand-in-cc PRIVATE cuda_stand_in)
