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

/// What touches a ring.
struct Users {
  std::vector<Step*> readers, writers;
  bool is_reset = false;
};

std::map<int, Users> users_of_buffers(Program& program) {
  std::map<int, Users> users;
  for (Step& step : program.steps) {
    if (step.has_kernel()) users[step.kernel.store().buffer].writers.push_back(&step);
    for (const Term& load : step.kernel.terms) {
      if (load.kind != Kind::Load) continue;
      std::vector<Step*>& readers = users[load.buffer].readers;
      if (readers.empty() || readers.back() != &step) readers.push_back(&step);
    }
  }
  for (const Kernel& kernel : program.reset) users[kernel.store().buffer].is_reset = true;
  return users;
}

// Gives how many rows past the end they now read.
int64_t unwrap_loads(const Users& users, int ring, const Type& type, int axis, const Target& target) {
  const int64_t rows = type.shape[axis].constant();
  int64_t repeated = 0;
  for (Step* step : users.readers) {
    for (Term& load : step->kernel.terms) {
      if (load.kind != Kind::Load || load.buffer != ring) continue;
      const IndexExpr row =
          unwrapped(load.access.index[axis], step->kernel, rows, max_elements(type.shape) / rows < target.lanes);
      if (row == load.access.index[axis] || row.range().hi >= 2 * rows) continue;
      repeated = std::max(repeated, row.range().hi + 1 - rows);
      load.access.index[axis] = row;
    }
  }
  return repeated;
}

// Gives the kernel that is to follow the ring's writer.
std::optional<Kernel> mirror(Program& program, int ring, const Users& users, const Target& target) {
  if (users.writers.size() != 1) return {};
  const Kernel& writer = users.writers[0]->kernel;
  const Shape& stored = writer.store().access.index;
  const auto axis = static_cast<int>(std::ranges::find_if(stored, &IndexExpr::has_symbol) - stored.begin());
  if (axis == std::ssize(stored)) return {};
  const Type type = program.buffers[ring].type;
  const int64_t repeated = unwrap_loads(users, ring, type, axis, target);
  if (repeated == 0) return {};
  program.buffers[ring].type.shape[axis] = type.shape[axis] + repeated;
  if (users.is_reset) program.reset.push_back(repeat_rows(ring, type, axis, 0, repeated));
  const IndexExpr first = stored[axis].substitute(bind('i', Shape(kMaxRank)));
  const int64_t hop = (stored[axis] - first).range().hi + 1;
  Kernel copy = repeat_rows(ring, type, axis, first, clamp(repeated - first, 0, hop));
  copy.sources = writer.sources;
  return copy;
}

}  // namespace

void mirror_rings(Program& program, const PipelineOptions& options) {
  if (options.target.core != Core::Large || program.states.empty()) return;
  std::map<int, Users> users = users_of_buffers(program);
  std::map<const Step*, Kernel> copies;  // By the writer that each follows.
  for (const StateBuffers& state : program.states) {
    if (state.form != State::Form::Ring || state.before != state.after ||
        !admit_rewrite("repeats the first rows of a ring", {state.origin()}))
      continue;
    if (std::optional<Kernel> copy = mirror(program, state.before, users[state.before], options.target))
      copies[users[state.before].writers[0]] = std::move(*copy);
  }
  for (Step& step : std::exchange(program.steps, {})) {
    auto copy = copies.extract(&step);
    program.steps.push_back(std::move(step));
    if (copy) program.steps.push_back({.kernel = std::move(copy.mapped())});
  }
}

}  // namespace ingot
