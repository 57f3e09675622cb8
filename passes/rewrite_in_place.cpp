// A kernel's result takes over the memory of an operand that it is the last to read: an arena buffer, or an input
// that the caller has given up.
#include <algorithm>

#include "passes/overwrite.h"
#include "passes/passes.h"
#include "passes/share_work.h"

namespace ingot {

void rewrite_in_place(Program& program, const PipelineOptions& options) {
  const auto lives = lifetimes(program);
  const auto is_own = [&](int id) {
    return program.buffers[id].storage == Storage::Arena || (program.ports_in_arena && program.in_arena(id));
  };
  const auto is_spent = [&](int id, int64_t now) {
    const bool given_up = std::ranges::count(program.shared, id, &std::pair<int, int>::first) > 0;
    return (given_up || is_own(id)) && lives[id].value_or(Interval{}).hi == now;
  };
  for (int64_t now = 0; now < std::ssize(program.steps); ++now) {
    if (program.steps[now].kind != Step::Kind::Call) continue;
    Kernel& kernel = program.steps[now].kernel;
    const int id = kernel.store().buffer;
    Buffer& result = program.buffers[id];
    if (!is_own(id) || lives[id].value_or(Interval{}).lo != now) continue;
    for (const Term& load : kernel.terms) {
      if (load.kind != Term::Kind::Load || load.buffer == id || !is_spent(load.buffer, now)) continue;
      // The caller's buffer is only as large as this call needs.
      const Buffer& operand = program.buffers[load.buffer];
      const bool fits = program.in_arena(load.buffer)
                            ? result.bytes() <= operand.bytes()
                            : element_count(result.type.shape) == element_count(operand.type.shape);
      if (!fits || !may_overwrite(kernel, load.buffer, program)) continue;
      if (overwriting_costs_threads(kernel, load.buffer, options)) continue;
      result.over = load.buffer;
      kernel.in_place = true;
      break;
    }
  }
}

}  // namespace ingot
