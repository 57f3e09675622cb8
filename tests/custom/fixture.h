// Operator files and models that are written on the spot.
#pragma once

#include "tests/driver/command_line.h"

namespace ingot {

constexpr const char* kStrict = "CXXFLAGS=-Wall -Wextra -Wconversion -Wdouble-promotion -Werror";

inline std::string custom_data(llvm::StringRef name) { return path_in(INGOT_SOURCE_DIR "/tests/custom/data", name); }
inline std::string custom_sample(llvm::StringRef name) { return path_in(INGOT_SOURCE_DIR "/samples/custom", name); }

class CustomOperators : public CommandLine {
 protected:
  /// The text starts on line 3.
  std::string ops(llvm::StringRef text, const std::string& name = "ops.cpp") const {
    return file(name, cat("#include <ingot/op.h>\nusing namespace ingot;\n", text));
  }

  /// One node, called "node", from f32[2, 3] to the same.
  std::string model(llvm::StringRef attributes = "") const {
    return file("model.ir", cat("ingot-ir 1\ninput %x: f32[2, 3] \"x\"\n%y: f32[2, 3] = extern \"Op\" (%x) ",
                                attributes, " from \"node\"\noutput %y \"y\"\n"));
  }

  Outcome inspect(llvm::StringRef text, llvm::StringRef attributes = "", const std::string& target = "portable") const {
    return ingot({"inspect", model(attributes), "--ops", ops(text), "--target", target});
  }

  Outcome verify(Words words, const std::vector<NamedTensor>& inputs, const std::vector<NamedTensor>& expected,
                 const Words& settings = {kStrict}) const {
    words.insert(words.begin(), "verify");
    llvm::append_range(words, Words{"--inputs", npz("in.npz", inputs), "--expected", npz("out.npz", expected)});
    if (!llvm::is_contained(words, "cuda")) return ingot(words, settings);
    words.insert(words.begin(), INGOT_PROGRAM "-cuda-sim");
    return run_process(words);
  }
};

}  // namespace ingot
