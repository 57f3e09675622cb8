#include "codegen/cpu/stages.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "codegen/cpu/function.h"
#include "codegen/terms.h"

namespace ingot {

std::vector<int> print_stages(const Kernel& kernel, const Program& program, Code& code) {
  TermPrinter terms(kernel, code, {});
  std::vector<std::string> calls;
  for (Kernel stage : kernel.stages) {
    stage.in_place = kernel.in_place && stage.store().buffer == kernel.store().buffer;
    const Function function = print_function(stage, program);
    const std::string name = cat("stage", calls.size());
    const std::string definition = cat("const auto ", name, " = []", llvm::StringRef(function.definition).rtrim(), ";");
    for (const llvm::StringRef line : llvm::split(definition, '\n')) code.line(line);
    std::string arguments = join(function.buffers, ", ", [&](int id) { return terms.pointer(id); });
    for (const std::string& symbol : function.symbols) arguments += ", " + c_variable(symbol);
    calls.push_back(cat(name, "(", arguments, ");"));
  }
  for (const Axis& block : kernel.blocks) {
    const std::string name = c_variable(block.name);
    code.open("for (Index ", name, " = 0; ", name, " < ", c_index(block.extent), "; ++", name, ")");
  }
  for (const std::string& call : calls) code.line(call);
  for (size_t k = 0; k < kernel.blocks.size(); ++k) code.close();
  return terms.buffers();
}

}  // namespace ingot
