find_package(FlatBuffers REQUIRED)
find_package(Protobuf REQUIRED)

ingot_component(frontend ingot_ir)

protobuf_generate_cpp(proto_sources proto_headers onnx/onnx.proto)
add_library(ingot_onnx_proto STATIC ${proto_sources})
target_include_directories(ingot_onnx_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ingot_onnx_proto PUBLIC protobuf::libprotobuf-lite)
target_link_libraries(ingot_frontend PRIVATE ingot_onnx_proto)

add_custom_command(OUTPUT tflite_generated.h DEPENDS tflite/tflite.fbs
  COMMAND flatbuffers::flatc --cpp --scoped-enums ${CMAKE_CURRENT_SOURCE_DIR}/tflite/tflite.fbs)
target_sources(ingot_frontend PRIVATE tflite_generated.h)
target_link_libraries(ingot_frontend PRIVATE flatbuffers::flatbuffers)

# Decompositions run once per node, so optimizing them would only lengthen the build.
file(GLOB decompositions grad/*.cpp ops/*.cpp onnx/operators/*.cpp tflite/*.cpp tflite/operators/*.cpp)
set_source_files_properties(${decompositions} PROPERTIES COMPILE_OPTIONS -O0)
