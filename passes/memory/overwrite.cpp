#include "passes/memory/overwrite.h"

#include <algorithm>

#include "ir/extern.h"
#include "passes/loops.h"
#include "passes/races.h"

namespace ingot {
namespace {

using Kind = Term::Kind;
constexpr double kMaxTiles = 1 << 20;

// A tile finishes its reduction before it stores. So it is enough that no tile reads below what earlier ones wrote.
class Replay {
 public:
  Replay(const Kernel& kernel, const Term& load)
      : kernel_(kernel), load_(load), reduced_(kernel.terms[kernel.anchor()].axes) {
    for (const Axis& axis : kernel.axes) {
      const auto is_innermost = [&](const Term& term) {
        return mod(term.access.index[0], axis.extent) == axis.variable();
      };
      if (is_innermost(load) && is_innermost(kernel.store())) channel_ = axis.name;
    }
  }

  bool writes_stay_behind(size_t depth = 0) {
    if (depth == kernel_.axes.size()) {
      int64_t& written = written_.try_emplace(channel_.empty() ? 0 : tile_[channel_].lo, -1).first->second;
      if (lowest_read() <= written) return false;
      written = std::max(written, kernel_.store().access.index[0].range(tile_).hi);
      return true;
    }
    const Axis& axis = kernel_.axes[depth];
    const int64_t extent = axis.extent.constant(), step = kernel_.schedule.step(axis.name);
    for (int64_t start = 0; start < extent; start += step) {
      tile_[axis.name] = {start, std::min(start + step, extent) - 1};
      if (!writes_stay_behind(depth + 1)) return false;
    }
    return true;
  }

 private:
  // Leading taps that the guard rules out for the whole tile are not read.
  int64_t lowest_read() {
    const auto excluded = [&](const IndexExpr& condition) { return condition.range(tile_).hi < 0; };
    for (const Axis& axis : reduced_) tile_[axis.name] = {0, axis.max_extent() - 1};
    for (const Axis& axis : reduced_) {
      Interval& taps = tile_[axis.name];
      const int64_t last = std::exchange(taps.hi, 0);
      while (taps.lo < last && std::ranges::any_of(load_.access.guard, excluded)) taps.hi = ++taps.lo;
      taps.hi = last;
    }
    return std::max<int64_t>(load_.access.index[0].range(tile_).lo, 0);
  }

  const Kernel& kernel_;
  const Term& load_;
  const std::vector<Axis>& reduced_;
  Ranges tile_;
  // Where channels do not mix, each block of them has its own highest address written.
  std::string channel_;
  std::map<int64_t, int64_t> written_;
};

bool anchor_stays_ahead(const Kernel& kernel, const Term& load) {
  double tiles = max_points(kernel.axes);
  for (const Axis& axis : kernel.axes) tiles /= static_cast<double>(kernel.schedule.step(axis.name));
  return kernel.symbols().empty() && tiles <= kMaxTiles && Replay(kernel, load).writes_stay_behind();
}

// A kernel that stores from the lowest address up may read a fixed distance further on, as overlap-add does.
bool reads_ahead(const Kernel& kernel, const Term& load) {
  const Schedule& schedule = kernel.schedule;
  if (kernel.axes.empty() || kernel.kind > KernelKind::Map || kernel.footprint || kernel.band ||
      !schedule.row_axis.empty() || !(schedule.vector_axis.empty() || schedule.vector_axis == kernel.axes.back().name))
    return false;
  IndexExpr in_order;
  for (const Axis& axis : kernel.axes) in_order = in_order * axis.extent + axis.variable();
  const IndexExpr distance = load.access.index[0] - in_order;
  return kernel.store().access.index[0] == in_order && distance.is_constant() && distance.constant() > 0;
}

// The loads are its operands, in order.
bool extern_overwrites(const Kernel& kernel, int operand) {
  const int allowed = kernel.terms[kernel.store().operands[0]].callee->overwritten;
  return allowed >= 0 && kernel.terms[allowed].buffer == operand &&
         kernel.terms[allowed].dtype == kernel.store().dtype &&
         std::ranges::count(kernel.terms, operand, &Term::buffer) == 1;
}

}  // namespace

Obstacle obstacle_to_overwriting(const Kernel& scheduled, int operand, const Program& program) {
  constexpr Obstacle kReplaced = "it might read elements that it has already replaced";
  if (scheduled.kind == KernelKind::Extern)
    return extern_overwrites(scheduled, operand) ? nullptr : "the custom operator does not allow it";
  const Kernel kernel = with_addresses(scheduled, program);
  const Term& store = kernel.store();
  if (program.buffers[operand].type.dtype != store.dtype) return "the two have different element types";
  if (store.operands.size() > 1 || kernel.kind == KernelKind::Sort)
    return "the order of its stores depends on the data";
  if (!kernel.schedule.roll_shifts.empty()) return nullptr;
  if (kernel.grid) return reads_only_its_own(kernel, operand) ? nullptr : "one thread would read what another writes";
  const int anchor = kernel.anchor();
  for (int k = 0; k < std::ssize(kernel.terms); ++k) {
    const Term& load = kernel.terms[k];
    if (load.kind != Kind::Load || load.buffer != operand) continue;
    if (load.operands.empty() && (load.access.index == store.access.index || reads_ahead(kernel, load))) continue;
    const auto reduction = std::ranges::find_if(kernel.terms, [&](const Term& term) {
      return term.kind == Kind::Reduce &&
             std::ranges::any_of(term.axes, [&](auto& axis) { return load.access.uses(axis.name); });
    });
    if (!load.operands.empty()) return "the order of its loads depends on the data";
    if (kernel.footprint) return "it works through a scratch buffer, a block at a time";
    if (reduction == kernel.terms.end()) return kReplaced;
    if (reduction - kernel.terms.begin() == anchor ? !anchor_stays_ahead(kernel, load)
                                                   : !reads_own_row(kernel, *reduction, load)) {
      return kReplaced;
    }
  }
  return nullptr;
}

}  // namespace ingot
