// All that Ingot asks of Clang. Its headers are slow to compile, so only parse.cpp includes them.
#pragma once

#include <llvm/Support/JSON.h>

#include <map>
#include <memory>

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace ingot::tooling {

struct Invocation {
  std::vector<std::string> command;
  std::map<std::string, std::string> files;  ///< By path. They hide what is on disk.
  bool is_quiet = false;                     ///< Otherwise Clang prints its diagnostics to standard error.
};

/// What is declared at namespace scope outside system headers, in order. Nothing if the source has errors.
std::optional<llvm::json::Array> outline(const Invocation& invocation);
/// Null if the source has errors.
std::unique_ptr<llvm::Module> compile(const Invocation& invocation, llvm::LLVMContext& context);

}  // namespace ingot::tooling
