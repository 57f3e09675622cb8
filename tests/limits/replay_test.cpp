// Takes files through the fuzzers' ways in, without the sanitizers.
#include "tests/driver/support.h"
#include "tests/fuzz/readers.h"

namespace ingot {
namespace {

std::string contents_of(llvm::StringRef path) { return read_file(path_in(INGOT_SOURCE_DIR, path)); }

TEST(Fuzzers, TakeWholeFilesAndRefuseHalves) {
  const std::pair<const char*, std::string> seeds[] = {
      {"onnx", contents_of("samples/digits/model.onnx")},
      {"tflite", contents_of("samples/gestures/model.tflite")},
      {"nnabla", R"(network { variable { name: "x" shape { dim: -1 } } function { type: "ReLU" input: "x" output: "y" }
                              variable { name: "y" } })"},
      {"ir", "ingot-ir 1\n%x: f32[4] = iota i0\n%y: f32[4] = exp %x\noutput %y \"y\""},
      {"npz", contents_of("tests/driver/data/compressed.npz")}};
  for (const auto& [reader, bytes] : seeds) {
    EXPECT_EQ(fuzz::read_with(reader, bytes), "") << reader;
    EXPECT_NE(fuzz::read_with(reader, bytes.substr(0, bytes.size() / 3)), "") << reader;
  }
}

}  // namespace
}  // namespace ingot
