// The sample models that tests of the command line compile.
#pragma once

namespace ingot {

constexpr const char* kDigits = INGOT_SOURCE_DIR "/samples/digits/model.onnx";
constexpr const char* kGestures = INGOT_SOURCE_DIR "/samples/gestures/model.tflite";

}  // namespace ingot
