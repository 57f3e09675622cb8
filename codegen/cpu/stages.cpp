#include "codegen/cpu/stages.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "codegen/cpu/function.h"
#include "codegen/cpu/shared_work.h"
#include "codegen/terms.h"
#include "ir/sharing.h"

namespace ingot {
namespace {

// Whether what a stage makes is the same all along the innermost loop over blocks, and no other stage overwrites it.
bool lasts(const Kernel& stage, const Kernel& kernel) {
  if (kernel.blocks.empty() || stage.store().buffer != kernel.scratch()) return false;
  const Interval area = stage.store().access.index[0].range();
  const auto writes_there = [&](const Kernel& any) {
    const Interval other = any.store().access.index[0].range();
    return any.store().buffer == kernel.scratch() && other.lo <= area.hi && area.lo <= other.hi;
  };
  const auto reads_scratch = [&](const Term& term) {
    return term.kind == Term::Kind::Load && term.buffer == kernel.scratch();
  };
  return !stage.symbols().contains(kernel.blocks.back().name) && llvm::none_of(stage.terms, reads_scratch) &&
         llvm::count_if(kernel.stages, writes_there) == 1;
}

struct Calls {
  std::vector<std::string> lasting, each_block;
};

void print_lines(const std::vector<std::string>& lines, Code& code) {
  for (const std::string& line : lines) code.line(line);
}

void loop_over_blocks(const Kernel& kernel, const Calls& calls, Code& code) {
  for (const Axis& block : kernel.blocks) {
    if (block == kernel.blocks.back()) print_lines(calls.lasting, code);
    const std::string name = c_variable(block.name);
    code.open("for (Index ", name, " = 0; ", name, " < ", c_index(block.extent), "; ++", name, ")");
  }
  print_lines(calls.each_block, code);
  for (size_t k = 0; k < kernel.blocks.size(); ++k) code.close();
}

// There is one copy of a block's code, so its results cannot depend on who runs it.
void share_blocks(const Kernel& kernel, const Calls& calls, Code& code) {
  const Shape extents = extents_of(shared_axes(kernel));
  const IndexExpr count = element_count(extents);
  // Each thread notes which run of the innermost loop its scratch serves, counting from 1.
  if (!calls.lasting.empty()) code.line("Index served[", kernel.sharing->threads, "] = {};");
  code.open("share_blocks<", kernel.sharing->threads, ">(parallel, ", c_index(count),
            ", [&](Index block, Index thread, [[maybe_unused]] const ingot_parallel* team) INGOT_KERNEL");
  for (const auto& [axis, position] : llvm::zip(kernel.blocks, unflatten(counter("block", count), extents)))
    code.line("const Index ", c_variable(axis.name), " = ", c_index(position), ";");
  if (!calls.lasting.empty()) {
    code.open("if (const Index run = ", c_index(floor_div(counter("block", count), extents.back()) + 1),
              "; served[thread] != run)");
    code.line("served[thread] = run;");
    print_lines(calls.lasting, code);
    code.close();
  }
  print_lines(calls.each_block, code);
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
  Calls calls;
  for (Kernel stage : kernel.stages) {
    stage.in_place = kernel.in_place && stage.store().buffer == kernel.store().buffer;
    const Function function = print_function(stage, program);
    const std::string name = cat("stage", calls.lasting.size() + calls.each_block.size());
    const std::string definition = cat("const auto ", name, " = []", llvm::StringRef(function.definition).rtrim(), ";");
    for (const llvm::StringRef line : llvm::split(definition, '\n')) code.line(line);
    (lasts(stage, kernel) ? calls.lasting : calls.each_block)
        .push_back(finish_call(begin_call(name, function, pointer), stage, in_threads ? "team" : "parallel") + ";");
  }
  (in_threads ? share_blocks : loop_over_blocks)(kernel, calls, code);
  return terms.buffers();
}

}  // namespace ingot
