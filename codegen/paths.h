// The output for a list of targets: a header of kernels for each, and functions that pick one as they are called.
#pragma once

#include "codegen/files.h"

namespace ingot {

/// The program for a target of the list other than its first.
struct Path {
  Program program;
  std::shared_ptr<const Gradients> gradients;
};

/// A program's source.
struct Printed {
  std::string kernels;  ///< They belong in a namespace with the runtime.
  std::string entries;  ///< The functions that the header declares.
};

/// For the namespace `space`.
Printed print_functions(const Interface& interface, const std::string& space);
/// The text inside that namespace, which only its translation unit sees.
std::string in_private_namespace(const std::string& space, const std::string& text);

struct Sources {
  std::vector<SourceFile> headers;
  std::string text;  ///< For NAME.cpp, after it has included them.
};

/// A build that defines it leaves the path out.
std::string skip_macro(const Target& path);

Sources print_paths(const Interface& interface, const std::string& space);

}  // namespace ingot
