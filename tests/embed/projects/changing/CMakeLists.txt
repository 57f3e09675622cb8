# The test writes the model and its operator, and keeps changing them.
cmake_minimum_required(VERSION 3.20)
project(Changing LANGUAGES C CXX)
find_package(Ingot REQUIRED)
ingot_add_model(shifted MODEL "my model.onnx" OPS ops.cpp TARGET portable)
add_executable(changing main.c)
target_link_libraries(changing PRIVATE shifted)
