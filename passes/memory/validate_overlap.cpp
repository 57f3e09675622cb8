#include "passes/memory/validate_overlap.h"

#include <algorithm>

#include "passes/loops.h"

namespace ingot {
namespace {

// The offsets in the arena between which an access stays.
int64_t start_of(const Term& term, const Ranges& box, const Program& program) {
  const int64_t element = std::max<int64_t>(term.access.index[0].range(box).lo, 0);
  return program.buffers[term.buffer].offset + element * size_of(program.buffers[term.buffer].type.dtype);
}

int64_t end_of(const Term& term, const Ranges& box, const Program& program) {
  return program.buffers[term.buffer].offset + (term.access.index[0].range(box).hi + 1) * size_of(term.dtype);
}

// An element is always read before it is itself replaced.
bool is_replaced(const Term& load, const Term& store, const Program& program) {
  return program.buffers[store.buffer].over == load.buffer && load.dtype == store.dtype &&
         program.buffers[load.buffer].offset == program.buffers[store.buffer].offset &&
         load.access.index == store.access.index;
}

bool reads_from(int64_t spoiled, const Kernel& kernel, int operand, const Ranges& box, const Program& program) {
  return std::ranges::all_of(kernel.terms, [&](const Term& term) {
    return term.kind != Term::Kind::Load || term.buffer != operand || is_replaced(term, kernel.store(), program) ||
           start_of(term, box, program) >= spoiled;
  });
}

/// Takes boxes of the domain in the order in which they run, and halves any that is too coarse to be proved.
class Bisection {
 public:
  Bisection(const Kernel& kernel, int operand, const Program& program)
      : kernel_(kernel), operand_(operand), program_(program) {}

  bool holds(Ranges box) {
    const Term& store = kernel_.store();
    const int64_t ahead = kernel_.footprint ? kernel_.footprint->lead * size_of(store.dtype) : 0;
    const int64_t spoiled = std::max(spoiled_, end_of(store, with_rest_of_tile(box), program_) + ahead);
    if (reads_from(spoiled, kernel_, operand_, box, program_)) {
      spoiled_ = spoiled;
      return true;
    }
    for (const Axis& axis : kernel_.axes) {
      const auto [lo, hi] = box[axis.name];
      if (lo < hi) {
        Ranges second = box;
        box[axis.name].hi = (lo + hi) / 2;
        second[axis.name].lo = (lo + hi) / 2 + 1;
        return holds(box) && holds(second);
      }
      // Inside a tile there is no order.
      if (kernel_.schedule.step(axis.name) > 1) break;
    }
    return false;
  }

 private:
  Ranges with_rest_of_tile(Ranges box) const {
    for (const Axis& axis : kernel_.axes) {
      int64_t& last = box[axis.name].hi;
      last = std::min(last + kernel_.schedule.step(axis.name), axis.extent.constant()) - 1;
    }
    return box;
  }

  const Kernel& kernel_;
  const int operand_;
  const Program& program_;
  int64_t spoiled_ = 0;  // The arena below this may have been written.
};

}  // namespace

bool stays_behind(const Kernel& kernel, int operand, const Program& program) {
  if (kernel.is_opaque() || kernel.kind == KernelKind::Roll || !kernel.symbols().empty() ||
      (kernel.footprint && kernel.footprint->lead < 0))
    return false;
  Ranges all;
  for (const Axis& axis : kernel.axes) all[axis.name] = {0, axis.extent.constant() - 1};
  return Bisection(with_addresses(kernel, program), operand, program).holds(all);
}

bool stays_behind(size_t loop, int result, int operand, const Program& program) {
  std::vector<std::pair<Kernel, Bindings>> calls;
  for (size_t now = loop + 1; const std::optional<Band>& band = program.steps[now].kernel.band; ++now)
    calls.emplace_back(with_addresses(program.steps[now].kernel, program), band->arguments());
  int64_t spoiled = 0;
  for (int64_t trip = 0; trip < program.steps[loop].trips.constant(); ++trip) {
    for (const auto& [kernel, arguments] : calls) {
      Ranges box;
      for (const auto& [name, value] : arguments) box[name] = value.range({{program.steps[loop].symbol, {trip, trip}}});
      if (box["$rows"].hi == 0) continue;
      for (const Axis& axis : kernel.axes) box[axis.name] = {0, axis.extent.range(box).hi - 1};
      if (kernel.store().buffer == result) spoiled = std::max(spoiled, end_of(kernel.store(), box, program));
      if (kernel.store().buffer == operand || !reads_from(spoiled, kernel, operand, box, program)) return false;
    }
  }
  return true;
}

}  // namespace ingot
