# The policy sample, beside another model from --package cmake.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
project(Policy LANGUAGES CXX CUDA)
find_package(Ingot REQUIRED)
set(sample ../../../../samples/policy)

ingot_add_model(policy MODEL ${sample}/model.onnx TARGET cuda OPTIONS --dim carts=32)
add_subdirectory(${PACKAGE} package)
add_executable(balance ${sample}/main.cu)
target_link_libraries(balance PRIVATE policy digits::digits)
