#include "codegen/cpu/stages.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "codegen/cpu/function.h"
#include "codegen/cpu/shared_work.h"
#include "codegen/terms.h"
#include "ir/sharing.h"

namespace ingot {
namespace {

void loop_over_blocks(const Kernel& kernel, const std::vector<std::string>& calls, Code& code) {
  for (const Axis& block : kernel.blocks) {
    const std::string name = c_variable(block.name);
    code.open("for (Index ", name, " = 0; ", name, " < ", c_index(block.extent), "; ++", name, ")");
  }
  for (const std::string& call : calls) code.line(call);
  for (size_t k = 0; k < kernel.blocks.size(); ++k) code.close();
}

// There is one copy of a block's code, so its results cannot depend on who runs it.
void share_blocks(const Kernel& kernel, const std::vector<std::string>& calls, Code& code) {
  const Shape extents = extents_of(shared_axes(kernel));
  const IndexExpr count = element_count(extents);
  code.open("share_blocks<", kernel.sharing->threads, ">(parallel, ", c_index(count),
            ", [&](Index block, Index thread, [[maybe_unused]] const ingot_parallel* team) INGOT_KERNEL");
  for (const auto& [axis, position] : llvm::zip(kernel.blocks, unflatten(counter("block", count), extents)))
    code.line("const Index ", c_variable(axis.name), " = ", c_index(position), ";");
  for (const std::string& call : calls) code.line(call);
  code.close(");");
}

}  // namespace

std::vector<int> print_stages(const Kernel& kernel, const Program& program, Code& code) {
  TermPrinter terms(kernel, code, {});
  const bool in_threads = !shared_axes(kernel).empty();
  const auto pointer = [&](int id) {
    return terms.pointer(id) +
           (in_threads && id == kernel.scratch() ? cat(" + thread * ", kernel.sharing->scratch) : "");
  };
  std::vector<std::string> calls;
  for (Kernel stage : kernel.stages) {
    stage.in_place = kernel.in_place && stage.store().buffer == kernel.store().buffer;
    const Function function = print_function(stage, program);
    const std::string name = cat("stage", calls.size());
    const std::string definition = cat("const auto ", name, " = []", llvm::StringRef(function.definition).rtrim(), ";");
    for (const llvm::StringRef line : llvm::split(definition, '\n')) code.line(line);
    calls.push_back(finish_call(begin_call(name, function, pointer), stage, in_threads ? "team" : "parallel") + ";");
  }
  (in_threads ? share_blocks : loop_over_blocks)(kernel, calls, code);
  return terms.buffers();
}

}  // namespace ingot
