find_package(FlatBuffers REQUIRED)
find_package(LibArchive REQUIRED)
# The shared libraries of these two are seldom installed, and Protobuf's changes its name with every release.
find_library(Protobuf_LIBRARY NAMES libprotobuf.a protobuf REQUIRED)
find_library(SZIP_LIBRARY NAMES libsz.a sz REQUIRED)
find_library(AEC_LIBRARY NAMES libaec.a aec REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ZLIB REQUIRED)
# HDF5's shared library loads curl and 30 others, which would add some 8 ms to every start of Ingot.
find_library(HDF5_LIBRARY NAMES libhdf5_serial.a hdf5 REQUIRED)
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)

ingot_component(frontend ingot_ir)

protobuf_generate_cpp(proto_sources proto_headers onnx/onnx.proto nnabla/nnabla.proto)
add_library(ingot_protos STATIC ${proto_sources})
target_include_directories(ingot_protos SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ingot_protos PUBLIC protobuf::libprotobuf)
target_link_libraries(ingot_frontend PRIVATE ingot_protos LibArchive::LibArchive ${HDF5_LIBRARY} ${SZIP_LIBRARY}
  ${AEC_LIBRARY} ZLIB::ZLIB)

add_custom_command(OUTPUT tflite_generated.h DEPENDS tflite/tflite.fbs
  COMMAND flatbuffers::flatc --cpp --scoped-enums ${CMAKE_CURRENT_SOURCE_DIR}/tflite/tflite.fbs)
add_custom_command(OUTPUT reflected/tflite_bfbs_generated.h DEPENDS tflite/tflite.fbs
  COMMAND flatbuffers::flatc --cpp --bfbs-gen-embed -o reflected ${CMAKE_CURRENT_SOURCE_DIR}/tflite/tflite.fbs)
target_sources(ingot_frontend PRIVATE tflite_generated.h reflected/tflite_bfbs_generated.h)
target_link_libraries(ingot_frontend PRIVATE flatbuffers::flatbuffers)

# Decompositions run once per node, so optimizing them would only lengthen the build.
target_compile_options(ingot_frontend PRIVATE -O0)
ingot_use_precompiled(ingot_frontend ingot_unoptimized_headers)
file(GLOB optimized *.cpp onnx/*.cpp stream/*.cpp)
ingot_optimize($<$<CONFIG:Release>:-O2> ${optimized})
ingot_optimize(-O0 ${CMAKE_CURRENT_BINARY_DIR}/nnabla.pb.cc)
set_property(SOURCE nnabla/hdf5.cpp APPEND PROPERTY COMPILE_OPTIONS -isystem${HDF5_INCLUDE_DIR})
