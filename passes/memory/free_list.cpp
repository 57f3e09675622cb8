#include "passes/memory/free_list.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <numeric>

namespace ingot {
namespace {

class FreeList {
 public:
  // All above the blocks is one gap, larger than any other.
  FreeList() { add(0, INT64_MAX / 2); }

  int64_t take(const Block& block) {
    const auto aligned = [&](int64_t offset) {
      return llvm::divideCeilSigned(offset, block.alignment) * block.alignment;
    };
    auto gap = by_size_.lower_bound({block.bytes, 0});
    if (aligned(gap->second) + block.bytes > ends_[gap->second])
      gap = by_size_.lower_bound({block.bytes + block.alignment - 1, 0});
    const int64_t start = gap->second, end = remove(start), offset = aligned(start);
    add(start, offset);
    add(offset + block.bytes, end);
    return offset;
  }

  void give_back(int64_t start, int64_t end) {
    if (ends_.contains(end)) end = remove(end);
    if (const auto above = ends_.lower_bound(start); above != ends_.begin() && std::prev(above)->second == start)
      remove(start = std::prev(above)->first);
    add(start, end);
  }

 private:
  void add(int64_t start, int64_t end) {
    if (start == end) return;
    ends_[start] = end;
    by_size_.emplace(end - start, start);
  }

  // Gives the gap's end.
  int64_t remove(int64_t start) {
    const int64_t end = ends_.extract(start).mapped();
    by_size_.erase({end - start, start});
    return end;
  }

  std::map<int64_t, int64_t> ends_;  // Of the gaps, by their starts.
  std::set<std::pair<int64_t, int64_t>> by_size_;
};

}  // namespace

Ints place_in_turn(const std::vector<Block>& blocks) {
  std::vector<size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t k) { return std::pair(blocks[k].life.lo, -blocks[k].life.hi); });
  Ints offsets(blocks.size());
  FreeList gaps;
  std::multimap<int64_t, size_t> alive;  // By their last steps.
  for (const size_t k : order) {
    while (!alive.empty() && alive.begin()->first < blocks[k].life.lo) {
      const size_t ended = alive.extract(alive.begin()).mapped();
      gaps.give_back(offsets[ended], offsets[ended] + blocks[ended].bytes);
    }
    if (blocks[k].bytes == 0) continue;
    offsets[k] = gaps.take(blocks[k]);
    alive.emplace(blocks[k].life.hi, k);
  }
  return offsets;
}

}  // namespace ingot
