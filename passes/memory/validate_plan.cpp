#include <algorithm>

#include "passes/memory/validate_overlap.h"
#include "passes/passes.h"
#include "passes/races.h"
#include "passes/share_work.h"

namespace ingot {
namespace {

class Validator {
 public:
  explicit Validator(const Program& program) : program_(program), spoiled_(program.buffers.size()) {
    for (const int input : program.inputs) write(input, -1);
    for (const StateBuffers& state : program.states) intact_[state.before] = {-1};
  }

  void run() {
    std::vector<size_t> open;
    std::set<size_t> repeated;
    for (size_t now = 0; now < program_.steps.size(); ++now) {
      const Step& step = program_.steps[now];
      if (step.buffer >= 0) read(step.buffer);
      if (step.has_kernel()) call(step.kernel, static_cast<int>(now));
      if (step.over_bands) {
        now = run_bands(now);
      } else if (step.kind == Step::Kind::Loop || step.kind == Step::Kind::If) {
        open.push_back(now);
      }
      if (step.kind != Step::Kind::End) continue;
      // A second trip shows what the first destroyed.
      const size_t start = open.back();
      open.pop_back();
      if (program_.steps[start].kind == Step::Kind::Loop && repeated.insert(start).second) now = start - 1;
    }
    for (const int output : program_.outputs) read(output);
    for (const StateBuffers& state : program_.states) read(state.after);
  }

 private:
  bool overlap(int a, int b) const { return share_memory(program_, a, b); }

  void read(int id) const {
    require(spoiled_[id].empty(), "internal error: b", id, " is overwritten before its last use");
  }

  void write(int id, int step) {
    const Buffer& result = program_.buffers[id];
    require(!program_.in_arena(id) || (result.offset >= 0 && result.offset + result.bytes() <= program_.arena_bytes &&
                                       result.offset % size_of(result.type.dtype) == 0),
            "internal error: b", id, " is misplaced in the arena");
    std::erase_if(intact_, [&](const auto& entry) {
      const auto& [other, writers] = entry;
      if (other == id || !overlap(other, id) || following_.contains({id, other})) return false;
      spoiled_[other].insert(writers.begin(), writers.end());
      return true;
    });
    if (result.storage != Storage::Local) intact_[id].insert(step);
  }

  bool may_write_over(const Kernel& kernel, int operand) const {
    const int id = kernel.store().buffer;
    const Buffer& result = program_.buffers[id];
    if (result.behind != operand) return kernel.in_place && program_.buffers[operand].offset == result.offset;
    return kernel.in_place && (following_.contains({id, operand}) || stays_behind(kernel, operand, program_));
  }

  void call(const Kernel& kernel, int step) {
    const int id = kernel.store().buffer;
    const Buffer& result = program_.buffers[id];
    if (kernel.scratch() >= 0) write(kernel.scratch(), step);
    require(kernel.scratch() < 0 || !overlap(kernel.scratch(), id), "internal error: b", id, " lies in its scratch");
    for (const Term& term : kernel.terms) {
      if (term.kind != Term::Kind::Store || term.buffer == id) continue;
      require(!overlap(term.buffer, id), "internal error: b", id, " lies in another result");
      write(term.buffer, step);
      spoiled_[term.buffer].erase(step);
    }
    for (const Term& term : kernel.terms) {
      if (term.kind != Term::Kind::Load) continue;
      read(term.buffer);
      require(term.buffer == id || !overlap(term.buffer, id) || may_write_over(kernel, term.buffer),
              "internal error: b", id, " is written over b", term.buffer, " while that is read");
    }
    write(id, step);
    if (kernel.band) return;
    // What an inner loop left there on an earlier trip no longer matters once all of the buffer is written anew.
    const bool whole = kernel.store().operands.size() == 1 &&
                       max_points(kernel.axes) >= static_cast<double>(max_elements(result.type.shape));
    if (whole) spoiled_[id].clear();
    spoiled_[id].erase(step);
  }

  // `validate_bands` has shown that no trip reads what an earlier one left in such a buffer.
  void forget_unless_carried(int id) {
    if (program_.buffers[id].held_axis < 0 || program_.buffers[id].carried) return;
    intact_.erase(id);
    spoiled_[id].clear();
  }

  // Gives the loop's last step.
  size_t run_bands(size_t loop) {
    size_t end = loop + 1;
    for (; program_.steps[end].kind != Step::Kind::End; ++end) {
      const int id = program_.steps[end].kernel.store().buffer;
      const int ahead = std::max(program_.buffers[id].behind, program_.buffers[id].over);
      // What an earlier run of the loop wrote is all written anew.
      std::erase_if(spoiled_[id], [&](size_t step) { return step == end || step == loop; });
      if (ahead >= 0 && program_.in_arena(id) && stays_behind(loop, id, ahead, program_))
        following_.insert({id, ahead});
    }
    for (int trip = 0; trip < 2; ++trip) {
      for (size_t now = loop + 1; now < end; ++now) forget_unless_carried(program_.steps[now].kernel.store().buffer);
      for (size_t now = loop + 1; now < end; ++now) call(program_.steps[now].kernel, static_cast<int>(now));
    }
    for (const auto& [id, ahead] : std::exchange(following_, {})) write(id, static_cast<int>(loop));
    return end;
  }

  const Program& program_;
  // For each buffer, the steps whose writes are still there, and those whose writes are lost.
  std::map<int, std::set<int>> intact_;
  std::vector<std::set<int>> spoiled_;
  // In a loop over bands, the results that are proved to spoil only the rows of an operand that are finished with.
  std::set<std::pair<int, int>> following_;
};

}  // namespace

void validate_plan(const Program& program) {
  Validator(program).run();
  validate_races(program);
  validate_sharing(program);
}

}  // namespace ingot
