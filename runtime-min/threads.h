// Shares a kernel's work among the tasks of the caller's parallel-for.
#pragma once

#include "runtime-min/roll.h"
#include "runtime-min/subnormals.h"

namespace ingot::rt {

/// Team: cuts some points into a stretch for each task, and that into pieces. A task that has finished its own pieces
/// takes the last ones of others, so nothing waits for a thread that is slow or missing.
template <int Threads>
class Team {
 public:
  using Work = bool (*)(const void* closure, Index first, Index end, int thread);

  template <class Parallel>
  INGOT_KERNEL static bool run(const Parallel* parallel, Index points, Index grain, Work work, const void* closure) {
    if (parallel == nullptr || points < 2 * grain) return work(closure, 0, points, 0);
    Team team(points, points / grain, work, closure);
    parallel->run(parallel->context, task, &team, team.tasks_);
    bool valid = true;
    for (int k = 0; k < team.tasks_; ++k) valid = valid && team.stretches_[k].valid;
    return valid;
  }

 private:
  static constexpr Index kMostPieces = 32;
  static constexpr int kFromTheEnd = 64;  // One number counts the pieces taken from both ends of a stretch.

  Team(Index points, Index grains, Work work, const void* closure)
      : points_(points),
        tasks_(static_cast<int>(lesser(grains, Threads))),
        pieces_(static_cast<int>(lesser(grains / tasks_, kMostPieces))),
        work_(work),
        closure_(closure) {}

  Index start_of(int piece) const { return static_cast<Index>(int64_t{points_} * piece / (tasks_ * pieces_)); }

  void finish(int owner, int thread) {
    for (;;) {
      const int taken = take(stretches_[owner].taken, owner == thread ? 1 : kFromTheEnd);
      const int from_start = taken % kFromTheEnd, from_end = taken / kFromTheEnd;
      if (from_start + from_end >= pieces_) return;
      const int next = owner == thread ? from_start : pieces_ - 1 - from_end;
      const Index first = start_of(owner * pieces_ + next), end = start_of(owner * pieces_ + next + 1);
      if (!work_(closure_, first, end, thread)) stretches_[thread].valid = false;
    }
  }

  // Every thread rounds, and treats subnormals, as the caller's does.
  static void task(void* data, int thread) {
    Team& team = *static_cast<Team*>(data);
    const auto own = FloatMode::get();
    FloatMode::set(team.mode_);
    for (int k = 0; k < (kSteals ? team.tasks_ : 1); ++k) team.finish((thread + k) % team.tasks_, thread);
    FloatMode::set(own);
  }

#if defined(__GNUC__) && __GCC_ATOMIC_INT_LOCK_FREE == 2 && !defined(INGOT_FIXED_SHARES)
  static constexpr bool kSteals = true;
  static int take(int& taken, int one) { return __atomic_fetch_add(&taken, one, __ATOMIC_RELAXED); }
#else
  static constexpr bool kSteals = false;
  static int take(int& taken, int one) { return (taken += one) - one; }
#endif

  struct alignas(64) Stretch {
    int taken = 0;
    bool valid = true;
  };

  const Index points_;
  const int tasks_, pieces_;
  const Work work_;
  const void* const closure_;
  const FloatMode::Mode mode_ = FloatMode::get();
  Stretch stretches_[static_cast<size_t>(Threads)];
};

/// share: calls `part(first, end)` on ranges that make up `points`, and gives false if some call does.
template <int Threads, class Parallel, class Part>
INGOT_INLINE bool share(const Parallel* parallel, Index points, Index grain, const Part& part) {
  const auto work = [](const void* closure, Index first, Index end, int) {
    const Part& call = *static_cast<const Part*>(closure);
    if constexpr (is_same_v<decltype(call(first, end)), bool>) {
      return call(first, end);
    } else {
      call(first, end);
      return true;
    }
  };
  return Team<Threads>::run(parallel, points, grain, work, &part);
}

/// share_blocks: calls `block(number, thread, team)` for each. Threads take whole blocks, with no team, as far as that
/// keeps them all busy. They do the rest together.
template <int Threads, class Parallel, class Block>
INGOT_INLINE void share_blocks(const Parallel* parallel, Index count, const Block& block) {
  const auto work = [](const void* closure, Index first, Index end, int thread) {
    for (Index number = first; number < end; ++number) (*static_cast<const Block*>(closure))(number, thread, nullptr);
    return true;
  };
  const Index alone = count >= 16 * Threads ? count : count - count % Threads;
  Team<Threads>::run(parallel, alone, 1, work, &block);
  for (Index number = alone; number < count; ++number) block(number, 0, parallel);
}

/// roll_part: writes a roll's result from `first` to `end` along the first axis. A sole axis counts in bytes.
template <Index Extent, Index... Inner>
INGOT_INLINE void roll_part(void* to, const void* from, const Index (&shifts)[1 + sizeof...(Inner)], Index first,
                            Index end) {
  constexpr Index kSlab = (Inner * ... * 1);
  while (first < end) {
    const Index source = floor_mod(first - shifts[0], Extent);
    const Index count = sizeof...(Inner) == 0 ? lesser(end - first, Extent - source) : 1;
    const Byte* const slab = static_cast<const Byte*>(from) + source * kSlab;
    if constexpr (sizeof...(Inner) == 0) {
      copy_run(at<Byte>(to, first), slab, count);
    } else {
      copy_rolled<Inner...>(at<Byte>(to, first * kSlab), slab, shifts + 1);
    }
    first += count;
  }
}

/// roll_part_in_place: the same within one tensor, whose first axis does not move.
template <Index Extent, Index... Inner>
INGOT_INLINE void roll_part_in_place(void* data, const Index (&shifts)[1 + sizeof...(Inner)], Index first, Index end) {
  alignas(64) Byte scratch[kRollScratch];
  for (; first < end; ++first) roll_within<Inner...>(at<Byte>(data, first * (Inner * ...)), shifts + 1, scratch);
}

}  // namespace ingot::rt
