// A model's names may be any bytes, but JSON and zip files hold only UTF-8.
#pragma once

#include <llvm/Support/JSON.h>

namespace ingot {

inline std::string to_utf8(const std::string& name) {
  return llvm::json::isUTF8(name) ? name : llvm::json::fixUTF8(name);
}

}  // namespace ingot
