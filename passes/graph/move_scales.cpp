// Exported attention scales both queries and keys. A decoder would so rewrite its whole cache to multiply it with one
// row, and may as well scale that row twice.
#include <cmath>

#include "ir/evaluate.h"
#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

// A factor further from 1 might be there to keep the other operand in range.
constexpr double kMostScale = 64;

struct Scaled {
  Value x, factor;
};

std::optional<Scaled> scaled(Value value) {
  const Node* product = is_float(value->dtype) ? made_by(value, ScalarOp::Mul) : nullptr;
  for (int side = 0; product && side < 2; ++side) {
    const Tensor* factor = constant_in(product->inputs[side]);
    if (!factor || factor->size() != 1 || product->inputs[1 - side]->shape != value->shape) continue;
    const double size = std::abs(factor->as_double());
    if (size <= kMostScale && size >= 1 / kMostScale) return Scaled{product->inputs[1 - side], product->inputs[side]};
  }
  return {};
}

}  // namespace

void move_scales(Graph& graph) {
  auto uses = count_uses(graph);
  Constants constants;
  rewrite(graph, [&](Builder& b, Node& node) -> Values {
    if (node.op != Op::Contract) return {};
    const bool second = node.inputs[1]->max_bytes() > node.inputs[0]->max_bytes();
    Value &larger = node.inputs[second ? 1 : 0], &smaller = node.inputs[second ? 0 : 1];
    const Node* view = made_by(larger, Op::View);
    const Value product = view ? view->inputs[0] : larger;
    const std::optional<Scaled> found = scaled(product);
    if (!found || uses[larger] > 1 || uses[product] > 1 || product->max_bytes() <= smaller->max_bytes() ||
        (view && !view->accesses[0].guard.empty()))
      return {};
    // Weights take the scale at once. Narrow or shared ones could not, and would be scaled in the product's loop.
    const bool weights = constants.is_constant(smaller);
    if (weights && (!constant_in(smaller) || uses[smaller] > 1 || is_narrow(smaller->dtype))) return {};
    b.sources = product->node->sources;
    smaller = b.mul(smaller, b.constant(constant_in(found->factor)->element(0)));
    if (weights) smaller = b.constant(constants.value_of(smaller).value());
    larger = view ? b.view(found->x, larger->shape, view->accesses[0]) : found->x;
    return {};
  });
}

}  // namespace ingot
