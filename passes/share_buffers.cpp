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
  Step step{.kernel = {KernelKind::Copy, {}, make_axes('i', type.shape)}};
  step.kernel.add({.kind = Term::Kind::Load, .dtype = type.dtype, .buffer = made, .access = all});
  step.kernel.add({.kind = Term::Kind::Store, .dtype = type.dtype, .operands = {0}, .buffer = output, .access = all});
  schedule_kernel(step.kernel, program, options);
  return step;
}

int port(const Program& program, const std::vector<int>& ports, const std::string& name, const char* what) {
  const auto name_of_port = [&](int id) { return program.buffers[id].name; };
  const auto found = std::ranges::find(ports, name, name_of_port);
  require(found != ports.end(), "--in-place: there is no ", what, " '", name, "'; the ", what, "s are ",
          join(ports, ", ", name_of_port));
  return *found;
}

}  // namespace

void pair_up(Program& program, const std::string& input_name, const std::string& output_name) {
  const int input = port(program, program.inputs, input_name, "input");
  const int output = port(program, program.outputs, output_name, "output");
  const Type &a = program.buffers[input].type, &b = program.buffers[output].type;
  require(a.dtype == b.dtype && element_count(a.shape) == element_count(b.shape), "--in-place: '", input_name, "' is ",
          a, " but '", output_name, "' is ", b, "; they need the same type and number of elements");
  for (const auto& [other_input, other_output] : program.shared) {
    require(other_input != input && other_output != output, "--in-place names '",
            other_input == input ? input_name : output_name, "' twice");
  }
  program.shared.emplace_back(input, output);
}

void share_buffers(Program& program, const PipelineOptions& options) {
  for (const auto& [input, output] : program.shared) {
    if (!share_directly(program, input, output)) program.steps.push_back(copy_through_arena(program, output, options));
    program.buffers[output].over = input;
  }
}

}  // namespace ingot
