// A library that is loaded only when it is needed, so that Ingot builds and starts without it.
#pragma once

#include <llvm/Support/DynamicLibrary.h>

#include "ir/error.h"

namespace ingot {

class SharedLibrary {
 public:
  /// If it cannot be loaded, the reason is thrown after `failure`.
  SharedLibrary(const std::string& path, llvm::StringRef failure) : path_(path) {
    std::string reason;
    library_ = llvm::sys::DynamicLibrary::getPermanentLibrary(path.c_str(), &reason);
    require(library_.isValid(), failure, " (", reason, ")");
  }

  /// Calls a C function whose parameters have just these types.
  template <class Result = int, class... Parameters>
  Result call(const char* name, Parameters... arguments) {
    void* function = library_.getAddressOfSymbol(name);
    require(function != nullptr, path_, " has no function ", name);
    return reinterpret_cast<Result (*)(Parameters...)>(function)(arguments...);
  }

 private:
  std::string path_;
  llvm::sys::DynamicLibrary library_;
};

}  // namespace ingot
