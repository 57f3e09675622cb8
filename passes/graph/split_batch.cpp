// A large batch's tensors go through main memory from each layer to the next. So a loop takes a few items at a time
// through the layers, as far as that saves more than it costs to fetch the weights again.
#include <algorithm>

#include "passes/caches.h"
#include "passes/graph/batch.h"
#include "passes/pipeline.h"
#include "passes/rewrites.h"
#include "passes/stages.h"

namespace ingot {
namespace {

// Any clear gain will do, as the arena shrinks too.
constexpr double kWorthwhile = 0.995;
constexpr int64_t kMostTrips = 1 << 16;

struct Plan {
  IndexExpr trips;
  size_t end = 0;  ///< The first node after the loop.
  double saved = 0;
};

double bytes_of(Value value) { return static_cast<double>(value->max_bytes()); }

// Other nodes are mostly fused with products and reductions.
double cycles(const Node& node, double trips, const Batch& batch, const Target& target) {
  if (node.op != Op::Contract && node.op != Op::Reduce) return 0;
  double shared = bytes_of(node.result()), repeated = 0;
  for (const Value input : node.inputs) (batch.has(input) ? shared : repeated) += bytes_of(input);
  const double computing = static_cast<double>(max_elements(node.result()->shape)) *
                           static_cast<double>(max_elements(node.extents)) / target.lanes;
  return with_fetching(computing, missed_share(shared / trips) * shared + repeated * trips);
}

// What is still needed after the loop is written out whole.
Plan plan_for(const IndexExpr& trips, const Graph& graph, const Batch& batch, const Target& target) {
  Plan best;
  double saved = 0;
  int64_t alive = 0;
  Ints freed(graph.body.nodes.size() + 1);
  for (size_t k = 0; k < batch.end(); ++k) {
    const Node& node = *graph.body.nodes[k];
    if (!batch.has(node)) continue;
    freed[std::max(batch.last_use(node.result()), k)] += node.result()->max_bytes();
    alive += node.result()->max_bytes() - freed[k];
    saved += cycles(node, 1, batch, target) - cycles(node, static_cast<double>(trips.range().hi), batch, target);
    // Of equals the last is taken, so that a layer keeps what is fused with it.
    if (const double net = saved - static_cast<double>(alive) / kMemorySpeed; net >= best.saved)
      best = {trips, k + 1, net};
  }
  return best;
}

Shape choices_of_trips(const IndexExpr& items) {
  if (!items.is_constant()) return {items};
  Shape choices;
  for (int64_t trips = 2; trips <= std::min(items.constant(), kMostTrips); ++trips) {
    if (items.constant() % trips == 0) choices.emplace_back(trips);
  }
  return choices;
}

}  // namespace

void split_batch(Graph& graph, const PipelineOptions& options) {
  if (!suits_stages(options) || !graph.states.empty()) return;
  Batch batch(graph);
  double total = 0;
  for (const auto& node : graph.body.nodes) total += cycles(*node, 1, batch, options.target);
  Plan best{.saved = (1 - kWorthwhile) * total};
  for (const IndexExpr& trips : choices_of_trips(batch.items())) {
    if (const Plan plan = plan_for(trips, graph, batch, options.target); plan.saved > best.saved) best = plan;
  }
  if (best.end > 0 && admit_rewrite("loops over the batch", graph.body.nodes[best.end - 1]->sources))
    batch.make_loop(best.trips, best.end);
}

}  // namespace ingot
