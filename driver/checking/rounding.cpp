#include "driver/checking/rounding.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>

#include "driver/compare.h"
#include "ir/arithmetic.h"

namespace ingot {
namespace {

using enum ScalarOp;

/// The mildest mask in use is -10,000.
constexpr double kMasked = -5000;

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

bool is_sum(const Node& node) { return node.op == Op::Contract || (node.op == Op::Reduce && node.scalar == Add); }

double mean_magnitude(const Tensor& tensor) {
  double mean = 0;
  for (int64_t k = 0; k < tensor.size(); ++k) {
    if (const double x = tensor.as_double(k); std::isfinite(x))
      mean += std::abs(x) / static_cast<double>(tensor.size());
  }
  return mean;
}

/// Masked elements are very negative, and far from all the others, whose largest magnitude this is.
std::optional<double> largest_unmasked(const Tensor& tensor) {
  constexpr double kGap = 10;
  double largest = 0, least_masked = HUGE_VAL;
  for (int64_t k = 0; is_float(tensor.dtype()) && k < tensor.size(); ++k) {
    if (const double x = tensor.as_double(k); x < kMasked) {
      least_masked = std::min(least_masked, -x);
    } else if (std::isfinite(x)) {
      largest = std::max(largest, std::abs(x));
    }
  }
  return std::isfinite(least_masked) && least_masked > kGap * largest ? std::optional(largest) : std::nullopt;
}

/// `expected`, but with the elements of `got` at the positions that are `right`.
Tensor with_elements_of(const Tensor& got, const Tensor& expected, llvm::function_ref<bool(int64_t)> right) {
  Tensor mixed = Tensor::from_bytes(expected.dtype(), expected.shape(), expected.bytes());
  const int64_t width = size_of(got.dtype());
  for (int64_t k = 0; k < got.size(); ++k) {
    if (right(k)) std::copy_n(got.data() + k * width, width, mixed.mutable_data() + k * width);
  }
  return mixed;
}

}  // namespace

Nudger::Nudger(const Graph& graph, double share) : share_(share) {
  std::unordered_set<Value> whole, inexact;
  for_each_node(graph.body, [&](const Node& node) {
    if (takes_a_step(node)) {
      const auto operand = llvm::find_if(node.inputs, [&](Value input) { return inexact.contains(input); });
      if (operand != node.inputs.end()) rounded_.insert(*operand);
    }
    for (const Value result : node.result_values()) {
      if (!is_wide_float(result)) continue;
      if (rounds(node)) {
        whole.insert(result);
      } else if (has_other_bits(node, whole) || !node.regions.empty() ||
                 llvm::any_of(node.inputs, [&](Value input) { return inexact.contains(input); })) {
        inexact.insert(result);
      }
      if (node.op == Op::Contract) rounded_.insert(result);
      if (!is_sum(node) || !has_other_bits(node, whole)) continue;
      sums_.insert(result);
      for (const Value term : node.inputs) term_magnitudes_[term] = 0;
    }
  });
}

void Nudger::see(Value value, const Tensor& tensor) {
  if (term_magnitudes_.contains(value)) term_magnitudes_[value] = mean_magnitude(tensor);
}

double Nudger::uncancelled(const Node& sum, const Bindings& symbols) const {
  double magnitude = 1;
  for (const Value term : sum.inputs) magnitude *= term_magnitudes_.at(term);
  for (const IndexExpr& extent : sum.extents)
    magnitude *= std::sqrt(static_cast<double>(extent.substitute(symbols).constant()));
  return magnitude;
}

Tensor Nudger::nudge(Value value, const Tensor& tensor, const Bindings& symbols) const {
  const bool is_rounded = rounded_.contains(value);
  if (!is_rounded && !sums_.contains(value)) return tensor;
  const Tensor wide = cast_elements(tensor, DType::F64);
  const double mean = mean_magnitude(wide);
  const double cancelled = sums_.contains(value) ? std::max(0.0, uncancelled(*value->node, symbols) - mean) : 0;
  Tensor moved(DType::F64, tensor.shape());
  std::ranges::transform(wide.elements<double>(), moved.mutable_elements<double>().begin(), [&](double x) {
    return std::isfinite(x) ? x + share_ * (cancelled + (is_rounded ? std::abs(x) + mean : 0)) : x;
  });
  return cast_elements(moved, tensor.dtype());
}

double allowed_beside_masks(const Tensor& expected, double tolerance) {
  const std::optional<double> largest = largest_unmasked(expected);
  return largest ? std::max(tolerance, least_tolerance(expected.dtype())) * *largest
                 : allowed_error(expected, tolerance);
}

Tensor settle_masked(const Tensor& got, const Tensor& expected, double tolerance) {
  if (got.type() != expected.type() || !largest_unmasked(expected)) return expected;
  const double share = std::max(tolerance, least_tolerance(expected.dtype()));
  return with_elements_of(got, expected, [&](int64_t k) {
    const double right = expected.as_double(k);
    return right < kMasked && std::abs(got.as_double(k) / right - 1) <= share;
  });
}

Tensor nearest_between(const Tensor& got, const Tensor& expected, const std::vector<Tensor>& others, double allowed) {
  return with_elements_of(got, expected, [&](int64_t k) {
    double low = expected.as_double(k), high = low;
    for (const Tensor& other : others) {
      low = std::min(low, other.as_double(k));
      high = std::max(high, other.as_double(k));
    }
    return low < high && got.as_double(k) >= low - allowed && got.as_double(k) <= high + allowed;
  });
}

}  // namespace ingot
