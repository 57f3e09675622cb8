#include <llvm/ADT/bit.h>

#include <algorithm>

#include "ir/owners.h"
#include "passes/memory/validate_overlap.h"
#include "passes/passes.h"
#include "passes/races.h"
#include "passes/share_work.h"

namespace ingot {
namespace {

/// A set of buffers that finds those near another without going through all.
class Neighbours {
 public:
  explicit Neighbours(const Program& program) : program_(program), owners_(owners_of(program)) {}

  void insert(int id) { places_[group_of(id)].emplace(start_of(id), id); }
  void erase(int id) { places_[group_of(id)].erase({start_of(id), id}); }

  /// All that share memory with the buffer, and a few more.
  std::vector<int> around(int id) const {
    std::vector<int> found;
    for (const auto& [group, places] : places_) {
      if ((group == kOutside) != (group_of(id) == kOutside)) continue;
      const int64_t lowest = start_of(id) - (group == kOutside ? 0 : int64_t{1} << group);
      const int64_t highest = start_of(id) + (group == kOutside ? 0 : program_.buffers[id].bytes());
      for (auto at = places.lower_bound({lowest, 0}); at != places.end() && at->first <= highest; ++at)
        found.push_back(at->second);
    }
    return found;
  }

 private:
  static constexpr int kOutside = -1;

  // In the arena, buffers go by their offsets, in groups of sizes below each power of two. Others go by their owners.
  int group_of(int id) const {
    return program_.in_arena(id) ? llvm::bit_width<uint64_t>(program_.buffers[id].bytes()) : kOutside;
  }
  int64_t start_of(int id) const { return program_.in_arena(id) ? program_.buffers[id].offset : owners_[id]; }

  const Program& program_;
  const std::vector<int> owners_;
  std::map<int, std::set<std::pair<int64_t, int>>> places_;
};

class Validator {
 public:
  explicit Validator(const Program& program)
      : program_(program), intact_(program.buffers.size()), spoiled_(program.buffers.size()), present_(program) {
    for (const int input : program.inputs) write(input, -1);
    for (const StateBuffers& state : program.states) write(state.before, -1);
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
    for (const int other : present_.around(id)) {
      if (other == id || !overlap(other, id) || following_.contains({id, other})) continue;
      spoiled_[other].merge(std::exchange(intact_[other], {}));
      present_.erase(other);
    }
    // An empty buffer is in nobody's way.
    if (result.storage == Storage::Local || (program_.in_arena(id) && result.bytes() == 0)) return;
    intact_[id].insert(step);
    present_.insert(id);
  }

  // A loop hands on only what was first written before it. So what an earlier trip left in a buffer stops mattering at
  // its first write, though a running sum or a later part of a concat reads the buffer before all of it is new.
  void renew_at_first_write(int id, int step) {
    if (program_.in_arena(id) && first_writes_.try_emplace(id, step).first->second == step) spoiled_[id].clear();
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
    if (!kernel.band) renew_at_first_write(id, step);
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
    intact_[id].clear();
    present_.erase(id);
    spoiled_[id].clear();
  }

  // Gives the loop's last step.
  size_t run_bands(size_t loop) {
    size_t end = loop + 1;
    for (; program_.steps[end].kind != Step::Kind::End; ++end) {
      const int id = program_.steps[end].kernel.store().buffer;
      const int ahead = std::max(program_.buffers[id].behind, program_.buffers[id].over);
      renew_at_first_write(id, static_cast<int>(end));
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
  std::vector<std::set<int>> intact_, spoiled_;
  Neighbours present_;  // The buffers with writes that are still there.
  std::map<int, int> first_writes_;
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
