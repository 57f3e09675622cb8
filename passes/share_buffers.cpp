// Honours --in-place. An output is written straight into the caller's buffer if that is safe, and otherwise made in
// the arena and copied there last.
#include <algorithm>

#include "passes/overwrite.h"
#include "passes/passes.h"

namespace ingot {
namespace {

// Whether the output can be written where it is now, once it shares the input's memory.
bool share_directly(Program& program, int input, int output) {
  const auto lives = lifetimes(program);
  const std::optional<Interval> written = lives[output];
  if (!written) return true;
  Step& first = program.steps[written->lo];
  bool overwrites = false;
  for (int id = 0; id < std::ssize(lives); ++id) {
    const std::optional<Interval> life = lives[id];
    if (program.owner(id) != input || !life || life->hi < written->lo) continue;
    if (life->hi > written->lo || !first.has_kernel() || !may_overwrite(first.kernel, id, program)) return false;
    overwrites = true;
  }
  first.kernel.in_place = first.kernel.in_place || overwrites;
  return true;
}

Step copy_through_arena(Program& program, int output, const PipelineOptions& options) {
  const Type type = program.buffers[output].type;
  const int made = program.add_buffer({Storage::Arena, type});
  program.redirect(output, made);
  const Access all{axes_of(type.shape)};
  Step step{.kernel = {"copy", {}, make_axes('i', type.shape)}};
  step.kernel.add({.kind = Term::Kind::Load, .dtype = type.dtype, .buffer = made, .access = all});
  step.kernel.add({.kind = Term::Kind::Store, .dtype = type.dtype, .operands = {0}, .buffer = output, .access = all});
  schedule_kernel(step.kernel, program, options);
  return step;
}

}  // namespace

void share_buffers(Program& program, const PipelineOptions& options) {
  for (const auto& [input, output] : program.shared) {
    if (!share_directly(program, input, output)) program.steps.push_back(copy_through_arena(program, output, options));
    program.buffers[output].over = input;
  }
}

}  // namespace ingot
