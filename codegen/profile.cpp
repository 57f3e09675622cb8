// The hooks around each kernel.
#include <llvm/ADT/STLExtras.h>

#include "codegen/code.h"
#include "codegen/files.h"

namespace ingot {

std::string Interface::hook(llvm::StringRef when) const { return cat(options_.name, "_kernel_", when); }

std::string Interface::describe_hooks() const {
  std::vector<const Kernel*> kernels;
  for (const Interface* path : paths()) {
    for (const Interface* function : path->functions()) llvm::append_range(kernels, function->program_.kernels());
  }
  const auto label = [](const Kernel* kernel) {
    return c_string(cat(name_of(kernel->kind), kernel->sources.empty() ? "" : " " + kernel->sources[0]));
  };
  Code code;
  code.line("// Define these to time the kernels. One may run many times in a call, and one that fails does not end.");
  for (const char* when : {"begin", "end"}) code.line("void ", hook(when), "(int kernel);");
  code.line("// The kernels' numbers are positions in this initializer for an array of `const char*`.");
  code.line("#define ", constant("KERNEL_COUNT"), " ", kernels.size());
  code.line("#define ", constant("KERNEL_NAMES"), " { \\\n  ", kernels.empty() ? "0" : join(kernels, ", \\\n  ", label),
            "}");
  return code.text();
}

std::string Interface::default_hooks() const {
  if (!options_.firmware.profile) return "";
  const auto define = [&](const char* when) { return cat("__attribute__((weak)) void ", hook(when), "(int) {}\n"); };
  return cat("\n#if defined(__GNUC__)\n", define("begin"), define("end"), "#endif\n");
}

}  // namespace ingot
