// Which parts of a kernel's work may run at once.
#include <llvm/ADT/STLExtras.h>

#include "ir/sharing.h"
#include "passes/loops.h"
#include "passes/races.h"
#include "passes/share_work.h"

namespace ingot {
namespace {

using Kind = Term::Kind;
using Aliases = std::function<bool(int)>;

// The stages of a kernel read and write different areas of one scratch.
Kernel without_distant_loads(Kernel kernel) {
  const Term& store = kernel.store();
  const Interval written = store.access.index[0].range();
  for (Term& load : kernel.terms) {
    if (load.kind != Kind::Load || load.buffer != store.buffer) continue;
    const Interval read = load.access.index[0].range();
    if (read.hi < written.lo || read.lo > written.hi) load.buffer = -1;
  }
  return kernel;
}

bool overwrites_only_its_own(const Kernel& whole, const Aliases& aliases) {
  const Kernel kernel = without_distant_loads(whole);
  return llvm::all_of(kernel.terms, [&](const Term& load) {
    return load.kind != Kind::Load || load.buffer < 0 || !aliases(load.buffer) ||
           reads_only_its_own(kernel, load.buffer);
  });
}

bool reads_alias(const Kernel& kernel, const Aliases& aliases) {
  return llvm::any_of(kernel.terms, [&](const Term& load) {
    return load.kind == Kind::Load && load.buffer != kernel.store().buffer && aliases(load.buffer);
  });
}

// Each trip of these keeps to a slab of its own, whatever the subscripts, and no running total crosses them.
size_t slab_loops(const Kernel& kernel) {
  const Term& store = kernel.store();
  IndexExpr inside = store.access.index[0];
  for (const auto& [depth, axis] : llvm::enumerate(kernel.axes)) {
    const int64_t slab = inside.stride(axis.name).value_or(0);
    inside = inside - axis.variable() * slab;
    const auto recurs = [&, &name = axis.name](const Term& term) {
      return term.buffer == store.buffer && term.access.guard_uses(name);
    };
    if (inside.range().lo < 0 || inside.range().hi >= slab || llvm::any_of(kernel.terms, recurs)) return depth;
  }
  return kernel.axes.size();
}

// A row's statistics are computed once, before the loops over the row.
size_t loops_outside_statistics(const Kernel& kernel) {
  if (kernel.anchor() >= 0 || llvm::none_of(kernel.terms, [](const Term& term) { return term.kind == Kind::Reduce; }))
    return kernel.axes.size();
  const Names rows = row_axes(kernel);
  return llvm::find_if(kernel.axes, [&](const Axis& axis) { return !rows.contains(axis.name); }) - kernel.axes.begin();
}

void validate_kernel(const Kernel& kernel, const Program& program) {
  if (!kernel.sharing) return;
  const int result = kernel.store().buffer;
  const auto aliases = [&](int id) {
    if (id == result) return may_reread(kernel, program);
    if (!share_memory(program, id, result)) return false;
    require(!program.in_arena(id) || program.buffers[id].offset == program.buffers[result].offset,
            "internal error: threads write b", result, ", which lies across b", id);
    return true;
  };
  const Sharing& sharing = *kernel.sharing;
  if (kernel.stages.empty())
    return require(sharing.depth <= independent_loops(kernel, aliases), "internal error: threads race for b", result);
  for (const Kernel& stage : kernel.stages) validate_kernel(stage, program);
  if (sharing.depth == 0) return;
  require(has_independent_blocks(kernel, aliases), "internal error: blocks race for b", result);
  const auto keeps_to_own_scratch = [&](const Term& term) {
    return term.buffer != kernel.scratch() || term.kind != Kind::Store ||
           term.access.index[0].range().hi < sharing.scratch;
  };
  require(sharing.threads * sharing.scratch <= max_elements(program.buffers[kernel.scratch()].type.shape) &&
              llvm::all_of(kernel.stages, [&](const Kernel& stage) { return keeps_to_own_scratch(stage.store()); }),
          "internal error: blocks race for the scratch b", kernel.scratch());
}

}  // namespace

size_t independent_loops(const Kernel& kernel, const Aliases& aliases) {
  if (kernel.axes.empty()) return 0;  // As for any custom operator on whole tensors.
  if (kernel.kind == KernelKind::Roll) return !reads_alias(kernel, aliases) || kernel.schedule.roll_shifts[0] == 0;
  if ((kernel.is_opaque() || kernel.is_ordered()) && reads_alias(kernel, aliases)) return 0;
  if (kernel.kind == KernelKind::Sort)
    return axes_outside(kernel.axes, {cat('i', kernel.store().access.index.size() - 1)}).size();
  if (kernel.is_ordered()) return slab_loops(kernel);
  return overwrites_only_its_own(kernel, aliases) ? loops_outside_statistics(kernel) : 0;
}

bool may_reread(const Kernel& kernel, const Program& program) {
  const Buffer& result = program.buffers[kernel.store().buffer];
  return result.rewritten || result.storage == Storage::State || kernel.band;
}

bool has_independent_blocks(const Kernel& kernel, const Aliases& aliases) {
  const auto follows_block = [&](const Term& term) {
    return llvm::count_if(kernel.blocks, [&](const Axis& block) { return term.access.index[0].uses(block.name); });
  };
  const auto stays_in_block = [&](const Kernel& stage) {
    const Term& store = stage.store();
    const auto carries = [&](const Term& term) { return term.buffer == kernel.scratch() && follows_block(term) > 0; };
    if (stage.is_ordered() || llvm::any_of(stage.terms, carries)) return false;
    if (store.buffer == kernel.scratch()) return !reads_alias(stage, aliases);
    return follows_block(store) == std::ssize(kernel.blocks) && overwrites_only_its_own(stage, aliases);
  };
  return llvm::all_of(kernel.stages, stays_in_block);
}

void validate_sharing(const Program& program) {
  for (const Kernel* kernel : program.kernels()) validate_kernel(*kernel, program);
}

}  // namespace ingot
