cmake_minimum_required(VERSION 3.20)
project(TwoModels LANGUAGES C)
find_package(Ingot 0.1 REQUIRED)
set(samples ../../../../samples)

# One model is a target of its own, and the other is added to a target.
ingot_add_model(digits MODEL ${samples}/digits/model.onnx)
add_executable(two_models main.c)
target_link_libraries(two_models digits)
ingot_add_model(two_models MODEL ${samples}/gestures/model.tflite NAME gestures TARGET portable WEIGHTS external
  OPTIONS --self-test)

get_target_property(weights two_models_gestures INGOT_WEIGHTS_FILE)
target_compile_definitions(two_models PRIVATE WEIGHTS_FILE="${weights}")
target_compile_options(two_models PRIVATE -Wall -Wextra -Wconversion -pedantic -Werror)
