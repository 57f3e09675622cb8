cmake_minimum_required(VERSION 3.20)
project(DigitService LANGUAGES CXX)

find_package(Ingot REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

ingot_add_model(classifier MODEL ../digits/model.onnx WEIGHTS external)

add_executable(service main.cpp)
target_compile_features(service PRIVATE cxx_std_20)
target_compile_definitions(service PRIVATE WEIGHTS_FILE="$<TARGET_PROPERTY:classifier,INGOT_WEIGHTS_FILE>")
target_link_libraries(service PRIVATE classifier nlohmann_json::nlohmann_json PkgConfig::httplib Threads::Threads)
