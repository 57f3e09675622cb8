// Honours --in-place, and puts each state's next value where its last one was. Either is written straight into the
// caller's memory if that is safe, and otherwise made in the arena and copied there last.
#include <algorithm>

#include "ir/text.h"
#include "passes/memory/overwrite.h"
#include "passes/passes.h"

namespace ingot {
namespace {

std::string describe(const Step& step) {
  return step.kernel.sources.empty() ? "a later step" : quote(step.kernel.sources.back());
}

// Why the output cannot be written where it is now, once it shares the input's memory. Empty if it can.
std::string share_directly(Program& program, int input, int output) {
  const auto lives = lifetimes(program);
  const std::optional<Interval> written = lives[output];
  if (!written) return "";
  Step& first = program.steps[written->lo];
  bool overwrites = false;
  for (int id = 0; id < std::ssize(lives); ++id) {
    const std::optional<Interval> life = lives[id];
    if (program.owner(id) != input || !life || life->hi < written->lo) continue;
    if (life->hi > written->lo || !first.has_kernel())
      return cat(describe(program.steps[life->hi]), " reads the old value after the new one is begun");
    if (!may_overwrite(first.kernel, id, program))
      return cat(describe(first), " reads elements that it would already have replaced");
    overwrites = true;
  }
  first.kernel.in_place = first.kernel.in_place || overwrites;
  return "";
}

// A call that returns an error should leave the state as it was.
std::string may_fail_after(const Program& program, int output) {
  const std::optional<Interval> written = lifetimes(program)[output];
  if (!written) return "";
  const auto failing =
      std::find_if(program.steps.begin() + written->lo, program.steps.end(), std::mem_fn(&Step::can_fail));
  return failing == program.steps.end()
             ? ""
             : cat(describe(*failing), " may return an error, which must leave the state as it was");
}

void explain_sharing(const Program& program, int input, int output, const std::string& why_not,
                     const PipelineOptions& options) {
  if (options.decisions == nullptr) return;
  const std::string memory = "the memory of " + quote(program.buffers[input].name);
  for (const Kernel* kernel : program.kernels()) {
    if (kernel->store().buffer != output) continue;
    explain(options, *kernel, [&] {
      return why_not.empty() ? "writes straight into " + memory
                             : cat("writes to the arena, and a copy to ", memory, " follows: ", why_not);
    });
  }
}

Step copy_through_arena(Program& program, int output, const PipelineOptions& options) {
  const Type type = program.buffers[output].type;
  const int made = program.add_buffer({.type = type, .inner_axis = program.buffers[output].inner_axis});
  program.redirect(output, made);
  const Access all{axes_of(type.shape)};
  Step step{.kernel = copy_kernel(type, made, all, output, all)};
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
  require(!program.ports_in_arena,
          "--in-place cannot go with --io-in-arena, which already lets outputs take the place of inputs");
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
    const std::string why = share_directly(program, input, output);
    explain_sharing(program, input, output, why, options);
    if (!why.empty()) program.steps.push_back(copy_through_arena(program, output, options));
    program.buffers[output].over = input;
  }
  for (StateBuffers& state : program.states) {
    if (state.before == state.after) continue;
    state.copied_because = state.form == State::Form::Cache
                               ? "its next value is more than the old one with rows appended"
                               : may_fail_after(program, state.after);
    if (state.copied_because.empty()) state.copied_because = share_directly(program, state.before, state.after);
    explain_sharing(program, state.before, state.after, state.copied_because, options);
    if (!state.copied_because.empty()) program.steps.push_back(copy_through_arena(program, state.after, options));
    program.buffers[state.after].over = state.before;
  }
}

}  // namespace ingot
