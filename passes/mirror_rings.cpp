// A wrap in the middle of a tile would break its vectors apart, and cost a remainder for each of its rows. So a ring's
// first rows are repeated after its end: a reader wraps once, and goes straight on from there.
#include <algorithm>

#include "passes/passes.h"
#include "passes/rewrites.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

// Takes out of the wrap what moves within a tile. Where a row is too short for a vector, so do neighbouring taps.
IndexExpr unwrapped(const IndexExpr& row, const Kernel& kernel, int64_t rows, bool short_rows) {
  IndexExpr result = row;
  for (const auto& [factor, atom] : row.summands()) {
    // Any other remainder is the model's own, and the rows past its end are no mirror.
    if (atom->kind != Atom::Kind::Mod || factor * atom->right != rows) continue;
    IndexExpr straight;
    for (const auto& [step, part] : atom->left.summands()) {
      const IndexExpr summand(step, part);
      const bool in_tile = std::ranges::any_of(kernel.axes, [&](const Axis& axis) { return summand.uses(axis.name); });
      if (!summand.has_symbol() && (in_tile || (short_rows && std::abs(step) == 1)))
        straight = straight + summand - summand.range().lo;
    }
    if (straight.range().hi < atom->right.range().lo)
      result = result + factor * (mod(atom->left - straight, atom->right) + straight - IndexExpr(1, atom));
  }
  return result;
}

// Repeats `count` rows, from `first` on, a ring's length further on.
Kernel repeat_rows(int ring, const Type& type, int axis, const IndexExpr& first, const IndexExpr& count) {
  Shape shape = type.shape;
  shape[axis] = count;
  Access from{axes_of(shape)};
  from.index[axis] = from.index[axis] + first;
  Access to = from;
  to.index[axis] = to.index[axis] + type.shape[axis];
  return copy_kernel({type.dtype, shape}, ring, from, ring, to);
}

void mirror(Program& program, const StateBuffers& state, const Target& target) {
  const int ring = state.before;
  const auto writes = [&](const Step& step) { return step.has_kernel() && step.kernel.store().buffer == ring; };
  if (std::ranges::count_if(program.steps, writes) != 1) return;
  const auto writer = std::ranges::find_if(program.steps, writes);
  const Shape& stored = writer->kernel.store().access.index;
  const auto axis = static_cast<int>(std::ranges::find_if(stored, &IndexExpr::has_symbol) - stored.begin());
  if (axis == std::ssize(stored)) return;
  const Type type = program.buffers[ring].type;
  const int64_t rows = type.shape[axis].constant();
  int64_t repeated = 0;
  for (Step& step : program.steps) {
    for (Term& load : step.kernel.terms) {
      if (load.kind != Kind::Load || load.buffer != ring) continue;
      const IndexExpr row =
          unwrapped(load.access.index[axis], step.kernel, rows, max_elements(type.shape) / rows < target.lanes);
      if (row == load.access.index[axis] || row.range().hi >= 2 * rows) continue;
      repeated = std::max(repeated, row.range().hi + 1 - rows);
      load.access.index[axis] = row;
    }
  }
  if (repeated == 0) return;
  program.buffers[ring].type.shape[axis] = rows + repeated;
  const IndexExpr first = stored[axis].substitute(bind('i', Shape(kMaxRank)));
  const int64_t hop = (stored[axis] - first).range().hi + 1;
  Step step{.kernel = repeat_rows(ring, type, axis, first, clamp(repeated - first, 0, hop))};
  step.kernel.sources = writer->kernel.sources;
  program.steps.insert(writer + 1, std::move(step));
  const auto fills = [&](const Kernel& kernel) { return kernel.store().buffer == ring; };
  if (std::ranges::any_of(program.reset, fills)) program.reset.push_back(repeat_rows(ring, type, axis, 0, repeated));
}

}  // namespace

void mirror_rings(Program& program, const PipelineOptions& options) {
  if (options.target.core != Core::Large) return;
  for (const StateBuffers& state : program.states) {
    if (state.form != State::Form::Ring || state.before != state.after) continue;
    if (admit_rewrite("repeats the first rows of a ring", {state.origin()})) mirror(program, state, options.target);
  }
}

}  // namespace ingot
