#include "codegen/cuda/team.h"

#include <llvm/Support/MathExtras.h>

#include "ir/grid.h"
#include "ir/launch.h"

namespace ingot {
namespace {

// For a launch whose size the host cannot know. Blocks without work would only take time to start.
constexpr int64_t kMostBlindBlocks = 2048;

}  // namespace

Team team_for(const std::vector<Step>& steps, size_t first, size_t end, const Program& program) {
  int phases = 0;
  int64_t most = 1;
  bool few = true;
  for_each_phase(steps, first, end, [&](size_t, std::span<const Step> phase) {
    few = few && suits_a_cluster(phase);
    most = std::max(most, blocks_of(phase).range().hi);
    ++phases;
  });
  if (phases <= 1) {
    const IndexExpr blocks = blocks_of(std::span(steps).subspan(first, end - first));
    Names symbols;
    blocks.collect_variables(symbols);
    return {Team::Apart, host_knows(symbols, program) ? blocks : std::min(most, kMostBlindBlocks)};
  }
  if (most == 1) return {Team::Block, 1};
  if (!few) return {Team::Grid, most};
  return {Team::Cluster, std::min<int64_t>(static_cast<int64_t>(llvm::PowerOf2Ceil(most)), kClusterBlocks)};
}

void for_each_phase(const std::vector<Step>& steps, size_t first, size_t stop,
                    const std::function<void(size_t, std::span<const Step>)>& visit) {
  for (size_t now = first, end = now + 1; now < stop; now = end++) {
    while (end < stop && steps[end].start == Step::Start::Together) ++end;
    visit(now, std::span(steps).subspan(now, end - now));
  }
}

bool host_knows(Names symbols, const Program& program) {
  for (const Size& size : program.sizes) symbols.erase(size.symbol);
  return symbols.empty();
}

}  // namespace ingot
