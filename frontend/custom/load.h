// Reads the files of --ops into a library.
#pragma once

#include "frontend/custom/library.h"

namespace ingot::frontend::custom {

/// Gives what `ingot-clang outline` prints for a C++ file, or throws Clang's diagnostics.
using Outliner = std::function<std::string(const std::string& path)>;

/// Takes C++, IR text, or an ONNX model with functions.
void load_operators(Library& library, const std::string& path, const Outliner& outline);

// These two kinds of file each have a source of their own.

void load_cpp(Library& library, const std::string& path, llvm::StringRef outline);
void load_onnx(Library& library, const std::string& path);

}  // namespace ingot::frontend::custom
