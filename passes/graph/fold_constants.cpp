#include <algorithm>

#include "ir/evaluate.h"
#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

// A result may outgrow the constants that it comes from only up to these sizes. Views and iotas cost nothing at run
// time, so they get less room, as does what widens narrow weights.
constexpr int64_t kFreeBytes = 1 << 10;
constexpr int64_t kComputedBytes = 1 << 20;
// Up to this length, a vector is a bias or a list of zero points, and not worth keeping narrow.
constexpr int64_t kMaxBiasElements = 4096;

/// Quantized or half-precision weights, which a model keeps narrow to be small.
bool is_narrow_weight(Value x) {
  const bool narrow = is_narrow(x->dtype) || (is_integer(x->dtype) && size_of(x->dtype) == 1);
  const auto long_axes = std::ranges::count_if(x->shape, [](const IndexExpr& size) { return size != 1; });
  return narrow && (long_axes > 1 || max_elements(x->shape) > kMaxBiasElements);
}

/// The constants behind a value that is left unfolded.
struct Origin {
  int64_t bytes = 0;
  bool narrow = false;
};

/// The widened operands of integer contractions, whose kernels load them narrow however few they are.
std::unordered_set<Value> integer_factors(const Graph& graph) {
  std::unordered_set<Value> factors;
  for_each_node(graph.body, [&](const Node& node) {
    if (node.op != Op::Contract || is_float(node.result()->dtype)) return;
    for (Value x : node.inputs) {
      for (; (made_by(x, Op::View) || made_by(x, Op::Map)) && size_of(x->dtype) >= 4; x = x->node->inputs[0])
        factors.insert(x);
    }
  });
  return factors;
}

}  // namespace

void fold_constants(Graph& graph) {
  Constants constants;
  std::unordered_map<Value, Origin> origins;
  const std::unordered_set<Value> factors = integer_factors(graph);
  rewrite(graph, [&](Builder& b, Node& node) -> Values {
    if (node.op == Op::Const || node.results.size() != 1 || !constants.is_constant(node.result())) return {};
    Origin& origin = origins[node.result()];
    for (const Value input : node.inputs) {
      const Origin part = constant_in(input) ? Origin{input->max_bytes(), is_narrow_weight(input)} : origins[input];
      origin = {origin.bytes + part.bytes, origin.narrow || part.narrow};
    }
    const int64_t room = node.op == Op::View || node.op == Op::Iota || origin.narrow ? kFreeBytes : kComputedBytes;
    if (node.result()->max_bytes() > std::max(origin.bytes, factors.contains(node.result()) ? 0 : room)) return {};
    try {
      const std::optional<Tensor> folded = constants.affordable_value_of(node.result());
      return folded ? Values{b.constant(*folded)} : Values{};
    } catch (const Error&) {
      // A bad index inside a region is an error only if the region runs.
      if (&b.region() == &graph.body) throw;
      return {};
    }
  });
}

}  // namespace ingot
