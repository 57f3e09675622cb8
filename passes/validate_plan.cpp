#include <algorithm>

#include "passes/passes.h"

namespace ingot {
namespace {

class Validator {
 public:
  explicit Validator(const Program& program) : program_(program), spoiled_(program.buffers.size()) {
    for (const int input : program.inputs) intact_[input] = {-1};
    for (const StateBuffers& state : program.states) intact_[state.before] = {-1};
  }

  void run() {
    std::vector<size_t> open;
    std::set<size_t> repeated;
    for (size_t now = 0; now < program_.steps.size(); ++now) {
      const Step& step = program_.steps[now];
      if (step.buffer >= 0) read(step.buffer);
      if (step.has_kernel()) call(step.kernel, static_cast<int>(now));
      if (step.kind == Step::Kind::Loop || step.kind == Step::Kind::If) open.push_back(now);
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
  bool overlap(int a, int b) const {
    if (!program_.in_arena(a) || !program_.in_arena(b)) return program_.owner(a) == program_.owner(b);
    const Buffer &x = program_.buffers[a], &y = program_.buffers[b];
    return x.offset < y.offset + y.bytes() && y.offset < x.offset + x.bytes();
  }

  void read(int id) const {
    require(spoiled_[id].empty(), "internal error: b", id, " is overwritten before its last use");
  }

  void call(const Kernel& kernel, int step) {
    const int id = kernel.store().buffer;
    const Buffer& result = program_.buffers[id];
    for (const Term& term : kernel.terms) {
      if (term.kind != Term::Kind::Load) continue;
      read(term.buffer);
      require(term.buffer == id || !overlap(term.buffer, id) ||
                  (kernel.in_place && program_.buffers[term.buffer].offset == result.offset),
              "internal error: b", id, " is written over b", term.buffer, " while that is read");
    }
    require(!program_.in_arena(id) || (result.offset >= 0 && result.offset + result.bytes() <= program_.arena_bytes &&
                                       result.offset % size_of(result.type.dtype) == 0),
            "internal error: b", id, " is misplaced in the arena");
    std::erase_if(intact_, [&](const auto& entry) {
      const auto& [other, writers] = entry;
      if (other == id || !overlap(other, id)) return false;
      spoiled_[other].insert(writers.begin(), writers.end());
      return true;
    });
    // What an inner loop left there on an earlier trip no longer matters once all of the buffer is written anew.
    const bool whole = kernel.store().operands.size() == 1 &&
                       max_points(kernel.axes) >= static_cast<double>(max_elements(result.type.shape));
    if (whole) spoiled_[id].clear();
    spoiled_[id].erase(step);
    if (result.storage != Storage::Local) intact_[id].insert(step);
  }

  const Program& program_;
  // For each buffer, the steps whose writes are still there, and those whose writes are lost.
  std::map<int, std::set<int>> intact_;
  std::vector<std::set<int>> spoiled_;
};

}  // namespace

void validate_plan(const Program& program) { Validator(program).run(); }

}  // namespace ingot
