// Runs a launch one thread at a time. Each thread goes as far as it can before another has a turn, and so does each
// warp and each block: that is the schedule in which a missing barrier does the most harm.
#include <algorithm>
#include <bit>
#include <utility>

#include "internal.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace stand_in {
namespace {

enum class Wait : uint8_t { Exit, Warp, Block, Cluster, Grid };

struct Thread {
  uint3 index;
  unsigned number;
  Fiber* fiber = nullptr;  ///< Only while it is under way, so threads that never wait all use one.
  Wait wait = Wait::Exit;
  int line = 0;  ///< Of the block's barrier at which it waits.
  unsigned mask = 0;
  Combine combine = nullptr;
};

struct Warp {
  unsigned lanes = 0, arrived = 0;
  void* slots[kLanes] = {};
};

const Launch* running = nullptr;
Thread* current = nullptr;
std::vector<Thread*> ready;  // The last one is next.
std::vector<Warp> warps;
int votes = 0, votes_counted = 0;
bool awaited_earlier = false;

uint3 index_in(dim3 size, uint64_t number) {
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

void run_threads();

/// Hands over to the next thread that is ready, or else to the main fiber.
void run_next(Fiber* from) {
  if (ready.empty()) {
    current = nullptr;
    return switch_fiber(from, main_fiber());
  }
  current = ready.back();
  ready.pop_back();
  threadIdx = current->index;
  if (current->fiber == nullptr) current->fiber = take_fiber(run_threads);
  if (current->fiber != from) switch_fiber(from, current->fiber);
}

void run_threads() {
  for (Fiber* const own = current->fiber;; run_next(own)) {
    running->call(running->closure.data());
    current->wait = Wait::Exit;
    current->line = 0;
    current->fiber = nullptr;
    give_back(own);
  }
}

void wait_at(Wait wait, int line = 0) {
  current->wait = wait;
  current->line = line;
  run_next(current->fiber);
}

void make_ready(Thread* warp, unsigned mask) {
  const size_t before = ready.size();
  Turns lanes(kLanes);
  for (int turn = 0; turn < kLanes; ++turn) {
    if (const uint64_t lane = lanes.next(); mask >> lane & 1) ready.push_back(warp + lane);
  }
  std::reverse(ready.begin() + before, ready.end());
}

std::string describe(const Thread& thread) {
  const char* const waits[] = {"has returned", "waits for other lanes of its warp", "waits at __syncthreads() on line ",
                               "waits for its cluster", "waits for the grid"};
  return "thread " + std::to_string(thread.number) + " " + waits[static_cast<int>(thread.wait)] +
         (thread.wait == Wait::Block ? std::to_string(thread.line) : "");
}

/// Where all of them wait.
Wait common_wait(const std::vector<Thread>& threads) {
  const Thread& first = threads[0];
  for (const Thread& other : threads) {
    if (other.wait != first.wait || other.line != first.line)
      fault("divergent barrier: %s, but %s", describe(first).c_str(), describe(other).c_str());
  }
  if (first.wait == Wait::Warp)
    fault("divergent barrier: the lanes of a warp wait for each other with different masks");
  return first.wait;
}

/// Until the block returns, or waits for other blocks.
Wait run_block(std::vector<Thread>& threads) {
  Wait wait = Wait::Block;
  while (wait == Wait::Block) {
    Turns turns(warps.size());
    for (size_t turn = 0; turn < warps.size(); ++turn) {
      const uint64_t warp = turns.next();
      make_ready(&threads[warp * kLanes], warps[warp].lanes);
      run_next(main_fiber());
    }
    votes_counted = std::exchange(votes, 0);
    wait = common_wait(threads);
  }
  return wait;
}

/// Runs the blocks from `first` on that may wait for each other.
void run_together(std::vector<std::vector<Thread>>& blocks, uint64_t first, SharedMemory& shared) {
  Wait wait = Wait::Exit;
  awaited_earlier = false;
  do {
    Turns turns(blocks.size());
    for (size_t turn = 0; turn < blocks.size(); ++turn) {
      const uint64_t block = turns.next();
      blockIdx = index_in(gridDim, first + block);
      const Wait own = run_block(blocks[block]);
      if (turn > 0 && own != wait) fault("divergent barrier: another block did not stop where this one did");
      wait = own;
      shared.clear();
    }
  } while (wait != Wait::Exit);
  if (running->starts_early && !awaited_earlier)
    fault("it may start early, but never calls cudaGridDependencySynchronize()");
}

}  // namespace

void run_launch(const Launch& launch) {
  running = &launch;
  gridDim = launch.grid;
  blockDim = launch.block;
  std::vector<Thread> threads;
  warps.assign((volume(blockDim) + kLanes - 1) / kLanes, {});
  for (unsigned number = 0; number < volume(blockDim); ++number) {
    threads.push_back({index_in(blockDim, number), number});
    warps[number / kLanes].lanes |= 1U << number % kLanes;
  }
  std::vector blocks(launch.cooperative ? volume(gridDim) : launch.cluster_blocks, threads);
  {
    SharedMemory shared(launch.kernel, launch.dynamic_shared_bytes, launch.shared_limit);
    const uint64_t groups = volume(gridDim) / blocks.size();
    Turns turns(groups);
    for (uint64_t turn = 0; turn < groups; ++turn) run_together(blocks, turns.next() * blocks.size(), shared);
  }
  running = nullptr;
}

std::string whereabouts() {
  if (running == nullptr) return "";
  const auto print = [](uint3 at) {
    return " (" + std::to_string(at.x) + ", " + std::to_string(at.y) + ", " + std::to_string(at.z) + ")";
  };
  return "in " + name_of_function(running->kernel) + ", block" + print(blockIdx) +
         (current != nullptr ? ", thread" + print(threadIdx) : "") + ": ";
}

int meet_block(int line, bool vote) {
  votes += vote;
  wait_at(Wait::Block, line);
  return votes_counted;
}

void meet_cluster() { wait_at(Wait::Cluster); }

void meet_grid() {
  if (!running->cooperative) fault("a barrier over the grid needs a cooperative launch");
  wait_at(Wait::Grid);
}

void await_earlier_launches() { awaited_earlier = true; }

unsigned lane() { return current->number % kLanes; }

void meet_warp(unsigned mask, void* slot, Combine combine) {
  Warp& warp = warps[current->number / kLanes];
  Thread* const first = current - lane();
  if ((mask >> lane() & 1) == 0) fault("the mask %#x leaves out the lane that uses it", mask);
  mask &= warp.lanes;
  current->mask = mask;
  current->combine = combine;
  warp.slots[lane()] = slot;
  warp.arrived |= 1U << lane();
  if ((warp.arrived & mask) == mask) {
    for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
      const Thread& other = first[std::countr_zero(rest)];
      if (other.mask != mask || other.combine != combine)
        fault("divergent barrier: thread %u waits with another mask or for another operation", other.number);
    }
    combine(mask, warp.slots);
    warp.arrived &= ~mask;
    make_ready(first, mask);
  }
  wait_at(Wait::Warp);
}

}  // namespace stand_in
