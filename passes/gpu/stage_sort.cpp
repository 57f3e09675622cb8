// A key's place among several sorted runs is the sum of its places in each, so threads need nothing of each other. The
// first stage merges runs of one key, which is to count those that come before.
#include "passes/gpu/passes.h"

namespace ingot {
namespace {

// The first stage's loads are independent and shared by a warp; each later one's wait for the one before.
constexpr int kFirstRuns = 128, kLaterRuns = 4;
constexpr double kSmallSort = kClusterBlocks * kBlockThreads;

}  // namespace

std::vector<Kernel> stage_sort(const Kernel& sort, Program& program) {
  const Shape keys = program.buffers[sort.terms[0].buffer].type.shape;
  const Shape order = program.buffers[sort.store().buffer].type.shape;
  const int64_t length = keys.back().range().hi;
  const IndexExpr threads = element_count({keys.begin(), keys.end() - 1}) * max(keys.back(), order.back());
  std::vector<Kernel> stages;
  for (int64_t run = 1; stages.empty() || run < length; run *= stages.back().grid->group) {
    const int group = run > 1 ? kLaterRuns : length <= 2 * kFirstRuns ? 2 * kFirstRuns : kFirstRuns;
    Kernel stage = sort;
    stage.grid = std::make_shared<Grid>(Grid{.form = Grid::Form::Merge,
                                             .blocks = blocks_for(max(threads, 0)),
                                             .small = static_cast<double>(threads.range().hi) <= kSmallSort,
                                             .group = group,
                                             .run = run,
                                             .kept = order.back().range().hi});
    if (!stages.empty()) {
      Term runs = sort.terms[0];
      runs.dtype = DType::I64;
      runs.buffer = stages.back().store().buffer;
      stage.terms.insert(stage.terms.end() - 1, runs);
    }
    if (run * group < length) {
      stage.axes = make_axes('i', keys);
      stage.terms.back().buffer = program.add_buffer({.type = {DType::I64, keys}, .pinned = true});
      stage.terms.back().access = {axes_of(keys)};
    }
    stages.push_back(std::move(stage));
  }
  return stages;
}

}  // namespace ingot
