// The networks in data/, with PyTorch's answers.
#pragma once

#include "driver/npz.h"
#include "driver/process.h"

namespace ingot {

inline std::string stored_model(const std::string& name) {
  return cat(INGOT_SOURCE_DIR "/tests/grad/data/", name, "/model.onnx");
}

/// The arguments with which `ingot` checks every gradient that PyTorch gave.
inline Words verifying(const std::string& name) {
  const std::string folder = INGOT_SOURCE_DIR "/tests/grad/data/" + name;
  Words words = {"verify",     stored_model(name),      "--inputs", folder + "/inputs.npz",
                 "--expected", folder + "/expected.npz"};
  for (const NamedTensor& array : read_npz(words.back())) {
    if (llvm::StringRef gradient = array.name; gradient.consume_front("grad_"))
      words.push_back(cat("--grad=", gradient));
  }
  return words;
}

}  // namespace ingot
