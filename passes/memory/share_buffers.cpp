// Honours --in-place, and puts each state's next value where its last one was. Either is written straight into the
// caller's memory if that is safe, and otherwise made in the arena and copied there last.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/owners.h"
#include "ir/text.h"
#include "passes/memory/overwrite.h"
#include "passes/passes.h"

namespace ingot {
namespace {

std::string describe(const Step& step) {
  return step.kernel.sources.empty() ? "a later step" : quote(step.kernel.sources.back());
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

class Sharer {
 public:
  Sharer(Program& program, const PipelineOptions& options)
      : program_(program), options_(options), lives_(lifetimes(program)), tenants_(program.buffers.size()) {
    for (const auto& [id, owner] : llvm::enumerate(owners_of(program))) tenants_[owner].push_back(static_cast<int>(id));
    for (int64_t now = 0; now < std::ssize(program.steps); ++now) {
      if (program.steps[now].can_fail()) failing_.insert(now);
    }
  }

  void run() {
    for (const auto& [input, output] : program_.shared) share(input, output, share_directly(input, output));
    for (StateBuffers& state : program_.states) {
      if (state.before == state.after) continue;
      state.copied_because = state.form == State::Form::Cache
                                 ? "its next value is more than the old one with rows appended"
                                 : may_fail_after(state.after);
      if (state.copied_because.empty()) state.copied_because = share_directly(state.before, state.after);
      share(state.before, state.after, state.copied_because);
    }
    for (const auto& [output, made] : stand_ins_) program_.redirect(output, made);
    std::ranges::move(copies_, std::back_inserter(program_.steps));
  }

 private:
  // Why the output cannot be written where it is now, once it shares the input's memory. Empty if it can.
  std::string share_directly(int input, int output) {
    const std::optional<Interval> written = lives_[output];
    if (!written) return "";
    Step& first = program_.steps[written->lo];
    bool overwrites = false;
    for (const int id : tenants_[input]) {
      const std::optional<Interval> life = lives_[id];
      if (!life || life->hi < written->lo) continue;
      if (life->hi > written->lo || !first.has_kernel())
        return cat(describe(program_.steps[life->hi]), " reads the old value after the new one is begun");
      if (!may_overwrite(first.kernel, id, program_))
        return cat(describe(first), " reads elements that it would already have replaced");
      overwrites = true;
    }
    first.kernel.in_place = first.kernel.in_place || overwrites;
    return "";
  }

  // A call that returns an error should leave the state as it was.
  std::string may_fail_after(int output) const {
    const std::optional<Interval> written = lives_[output];
    const auto failing = written ? failing_.lower_bound(written->lo) : failing_.end();
    if (failing == failing_.end()) return "";
    return cat(describe(program_.steps[*failing]), " may return an error, which must leave the state as it was");
  }

  void share(int input, int output, const std::string& why_not_directly) {
    explain_sharing(program_, input, output, why_not_directly, options_);
    if (!why_not_directly.empty()) copy_through_arena(output);
    program_.buffers[output].over = input;
  }

  void copy_through_arena(int output) {
    const Type type = program_.buffers[output].type;
    const int made = program_.add_buffer({.type = type, .inner_axis = program_.buffers[output].inner_axis});
    stand_ins_[output] = made;
    const Access all{axes_of(type.shape)};
    copies_.push_back({.kernel = copy_kernel(type, made, all, output, all)});
    schedule_kernel(copies_.back().kernel, program_, options_);
  }

  Program& program_;
  const PipelineOptions& options_;
  const std::vector<std::optional<Interval>> lives_;
  std::vector<std::vector<int>> tenants_;  // The buffers in each one's memory.
  std::set<int64_t> failing_;              // The steps that may return an error.
  std::map<int, int> stand_ins_;           // In the arena, for the outputs that `copies_` fill.
  std::vector<Step> copies_;
};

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
  if (!program.shared.empty() || !program.states.empty()) Sharer(program, options).run();
}

}  // namespace ingot
