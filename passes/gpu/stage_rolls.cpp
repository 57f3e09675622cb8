// A roll in place needs no scratch on a GPU. If its elements move in many short cycles, each thread takes one around,
// in a single pass over memory. Otherwise it is two mirrorings, each of which only swaps pairs: i with n - 1 - i, and
// then i with (shift - 1 - i) mod n.
#include <algorithm>

#include "passes/gpu/passes.h"

namespace ingot {
namespace {

constexpr double kEnoughCycles = 1 << 13;
constexpr int64_t kShortCycle = 16, kSectorBytes = 32;

bool suits_cycles(const Kernel& roll) {
  if (!is_static(roll.schedule.roll_shifts)) return false;
  const Cycles cycles = cycles_of(roll);
  const int64_t longest = std::ranges::max(roll.axes, {}, &Axis::max_extent).max_extent();
  return cycles.length <= INT32_MAX / 2 / longest &&
         cycles.starts.back().max_extent() * size_of(roll.store().dtype) >= kSectorBytes &&
         (cycles.length <= kShortCycle || max_points(cycles.starts) >= kEnoughCycles);
}

void set_grid(Kernel& roll, Grid::Form form, const std::vector<Axis>& axes, int width) {
  roll.grid = std::make_shared<Grid>(Grid{.form = form,
                                          .blocks = blocks_for(floor_div(point_count(axes), width)),
                                          .small = roll.grid->small,
                                          .width = width});
}

// It loads the element that its own changes places with.
Step mirror(Step step, bool first) {
  Kernel& kernel = step.kernel;
  const Shape shifts = std::exchange(kernel.schedule.roll_shifts, {});
  IndexExpr other;
  for (size_t k = 0; k < shifts.size(); ++k) {
    const Axis& axis = kernel.axes[k];
    const IndexExpr mirrored = mod((first ? 0 : shifts[k]) - 1 - axis.variable(), axis.extent);
    other = other * axis.extent + (shifts[k] == 0 ? axis.variable() : mirrored);
  }
  kernel.terms[0].access.index = {other};
  if (!first) kernel.terms[0].buffer = kernel.store().buffer;
  set_grid(kernel, Grid::Form::Mirror, kernel.axes,
           shifts.back() == 0 ? width_along(kernel.axes, size_of(kernel.store().dtype)) : 1);
  return step;
}

}  // namespace

void stage_rolls(Program& program, const PipelineOptions&) {
  for (Step& step : std::exchange(program.steps, {})) {
    Kernel& kernel = step.kernel;
    if (kernel.in_place && !kernel.schedule.roll_shifts.empty()) {
      if (suits_cycles(kernel)) {
        const Cycles cycles = cycles_of(kernel);
        int width = width_along(cycles.starts, size_of(kernel.store().dtype));
        while (mod(kernel.schedule.roll_shifts.back(), width) != 0) width /= 2;
        set_grid(kernel, Grid::Form::Cycles, cycles.starts, width);
      } else {
        program.steps.push_back(mirror(step, true));
        step = mirror(step, false);
      }
    }
    program.steps.push_back(std::move(step));
  }
}

}  // namespace ingot
