#include "passes/index_bounds.h"

#include <algorithm>

#include "ir/arithmetic.h"

namespace ingot {
namespace {

using enum ScalarOp;

/// Operands may be shared, so that a full walk could take exponential time.
constexpr int kMaxDepth = 8;

bool is_modest(Interval range) { return range.lo >= INT32_MIN && range.hi <= UINT32_MAX; }

/// Before any wrapping.
std::optional<Interval> combined(ScalarOp op, Interval a, Interval b) {
  if (op == Min) return Interval{std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
  if (op == Max) return Interval{std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
  if (op == And && b.lo >= 0) return Interval{0, b.hi};
  if (!is_modest(a) || !is_modest(b)) return std::nullopt;
  if (op == Cast) return a;
  if (op == Add) return Interval{a.lo + b.lo, a.hi + b.hi};
  if (op == Sub) return Interval{a.lo - b.hi, a.hi - b.lo};
  if (op == ShiftRight && b.lo == b.hi && b.lo >= 0 && b.lo < 32) return Interval{a.lo >> b.lo, a.hi >> b.lo};
  return std::nullopt;
}

Interval range_of(Value x, int depth) {
  constexpr Interval kAny{INT64_MIN, INT64_MAX};
  if (!is_integer(x->dtype)) return kAny;
  if (const Tensor* data = constant_in(x)) {
    if (data->size() == 0) return {0, -1};
    const auto [lo, hi] = std::ranges::minmax(data->as_ints());
    return {lo, hi};
  }
  if (x->dtype == DType::U64) return kAny;
  const Interval limits = limits_of(x->dtype);
  const Node* node = x->node;
  if (!node || depth > kMaxDepth) return limits;
  if (node->op == Op::Gather || (node->op == Op::View && node->accesses[0].guard.empty()))
    return range_of(node->inputs[0], depth);
  if (node->op == Op::Sort) return {0, node->inputs[0]->shape.back().range().hi - 1};
  if (node->op != Op::Map) return limits;
  const auto range =
      combined(node->scalar, range_of(node->inputs[0], depth + 1), range_of(node->inputs.back(), depth + 1));
  return range && range->lo >= limits.lo && range->hi <= limits.hi ? *range : limits;
}

}  // namespace

bool all_within(Value indices, int64_t extent) {
  const Interval range = range_of(indices, 0);
  return range.lo >= 0 && range.hi < extent;
}

}  // namespace ingot
