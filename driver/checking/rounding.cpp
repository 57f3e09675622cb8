#include "driver/checking/rounding.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>

#include "ir/arithmetic.h"

namespace ingot {
namespace {

using enum ScalarOp;

bool is_one_of(ScalarOp op, std::initializer_list<ScalarOp> ops) { return llvm::is_contained(ops, op); }

bool is_wide_float(Value value) { return is_float(value->dtype) && !is_narrow(value->dtype); }

bool rounds(const Node& node) { return node.op == Op::Map && is_one_of(node.scalar, {Round, Floor, Ceil}); }

bool takes_a_step(const Node& node) {
  if (node.op != Op::Map) return false;
  if (node.scalar == Cast) return !is_wide_float(node.result());
  return rounds(node) || is_one_of(node.scalar, {Less, LessEqual});
}

// One product or quotient has the same bits everywhere, so that a wrong rule for its ties stays a fault. A sum may be
// reordered, or fused with a product.
bool has_other_bits(const Node& node, const std::unordered_set<Value>& whole) {
  if (node.op == Op::Contract) return true;
  if (node.op != Op::Map && node.op != Op::Reduce && node.op != Op::Cumulate) return false;
  if (is_one_of(node.scalar, {Add, Sub})) return !whole.contains(node.inputs[0]);
  return !is_one_of(node.scalar, {Mul, Div, Min, Max, Select, Cast, BitCast});
}

}  // namespace

std::unordered_set<Value> rounded_values(const Graph& graph) {
  std::unordered_set<Value> whole, inexact, found;
  for_each_node(graph.body, [&](const Node& node) {
    if (takes_a_step(node)) {
      const auto operand = llvm::find_if(node.inputs, [&](Value input) { return inexact.contains(input); });
      if (operand != node.inputs.end()) found.insert(*operand);
    }
    for (const Value result : node.result_values()) {
      if (!is_wide_float(result)) continue;
      if (rounds(node)) {
        whole.insert(result);
      } else if (has_other_bits(node, whole) || !node.regions.empty() ||
                 llvm::any_of(node.inputs, [&](Value input) { return inexact.contains(input); })) {
        inexact.insert(result);
      }
      if (node.op == Op::Contract) found.insert(result);
    }
  });
  return found;
}

Tensor nudge(const Tensor& floats, double share) {
  const Tensor wide = cast_elements(floats, DType::F64);
  double mean = 0;
  for (const double x : wide.elements<double>())
    mean += std::isfinite(x) ? std::abs(x) / static_cast<double>(wide.size()) : 0;
  Tensor moved(DType::F64, floats.shape());
  std::ranges::transform(wide.elements<double>(), moved.mutable_elements<double>().begin(),
                         [&](double x) { return std::isfinite(x) ? x + share * (std::abs(x) + mean) : x; });
  return cast_elements(moved, floats.dtype());
}

Tensor nearest_between(const Tensor& got, const Tensor& expected, const std::vector<Tensor>& others, double allowed) {
  Tensor nearest = Tensor::from_bytes(expected.dtype(), expected.shape(), expected.bytes());
  const int64_t width = size_of(got.dtype());
  for (int64_t k = 0; k < got.size(); ++k) {
    double low = expected.as_double(k), high = low;
    for (const Tensor& other : others) {
      low = std::min(low, other.as_double(k));
      high = std::max(high, other.as_double(k));
    }
    if (low < high && got.as_double(k) >= low - allowed && got.as_double(k) <= high + allowed)
      std::copy_n(got.data() + k * width, width, nearest.mutable_data() + k * width);
  }
  return nearest;
}

}  // namespace ingot
