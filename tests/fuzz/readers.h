// The ways in for the fuzzers, and for the tests that replay their inputs.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace ingot::fuzz {

/// Has `onnx`, `tflite`, `nnabla`, `ir` or `npz` read the bytes as a file. Gives the refusal, if there is one. Anything
/// else that goes wrong is a fault, and is not caught.
std::string read_with(llvm::StringRef reader, llvm::StringRef bytes);

/// Going by how they start.
bool is_text(llvm::StringRef bytes);

}  // namespace ingot::fuzz
