#include "passes/narrow/term_bounds.h"

#include <algorithm>
#include <cmath>

#include "ir/arithmetic.h"
#include "ir/idiom.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr double kLargestFloat = 1e30;

bool is_followed(DType dtype) { return dtype == DType::F32 || (is_integer(dtype) && fits_a_lane(dtype)); }

Bounds of_type(DType dtype) {
  if (!is_integer(dtype) || !is_followed(dtype)) return {-HUGE_VAL, HUGE_VAL};
  return {static_cast<double>(limits_of(dtype).lo), static_cast<double>(limits_of(dtype).hi)};
}

Bounds hull(Bounds a, Bounds b) { return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)}; }

Bounds of_elements(const Tensor& data) {
  if (data.size() == 0 || !data.all_finite()) return of_type(data.dtype());
  Bounds all{HUGE_VAL, -HUGE_VAL};
  for (int64_t k = 0; k < data.size(); ++k) all = hull(all, {data.as_double(k), data.as_double(k)});
  return all;
}

Bounds product(Bounds a, Bounds b) {
  const auto [lo, hi] = std::minmax({a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi});
  return {lo, hi};
}

std::optional<Bounds> combine(ScalarOp op, DType dtype, Bounds a, Bounds b) {
  using enum ScalarOp;
  const bool shifts = b.lo >= 0 && b.hi < 32;
  switch (op) {
    case Add: return Bounds{a.lo + b.lo, a.hi + b.hi};
    case Sub: return Bounds{a.lo - b.hi, a.hi - b.lo};
    case Mul: return product(a, b);
    case Min: return Bounds{std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
    case Max: return Bounds{std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
    case Div: return is_float(dtype) && b.lo > 0 ? std::optional(product(a, {1 / b.hi, 1 / b.lo})) : std::nullopt;
    case ShiftLeft: return shifts ? std::optional(product(a, {std::exp2(b.lo), std::exp2(b.hi)})) : std::nullopt;
    case And: return b.lo >= 0 ? std::optional(Bounds{0, b.hi}) : std::nullopt;
    case RoundShift: return hull(a, {0, 0});
    case MulHigh: return b.lo >= 0 ? std::optional(hull(a, {0, 0})) : std::nullopt;
    default: return {};
  }
}

}  // namespace

bool Bounds::fits(DType integer) const { return lo >= of_type(integer).lo && hi <= of_type(integer).hi; }

Bounds TermBounds::operator()(int term) {
  if (known_.contains(term)) return known_[term];
  const Term& found = kernel_.terms[term];
  std::optional<Bounds> bounds = is_followed(found.dtype) ? exactly(found) : std::nullopt;
  // Floats are rounded, so nothing is made of their cancelling.
  if (bounds && is_float(found.dtype) && !found.operands.empty()) bounds = {-bounds->magnitude(), bounds->magnitude()};
  const bool holds =
      bounds && (is_float(found.dtype) ? bounds->magnitude() < kLargestFloat : bounds->fits(found.dtype));
  return known_[term] = holds ? *bounds : of_type(found.dtype);
}

// As if nothing wrapped or overflowed.
std::optional<Bounds> TermBounds::exactly(const Term& term) {
  if (term.kind == Kind::Literal) return of_elements(term.literal);
  if (term.kind == Kind::Load) return of_load(term);
  if (term.kind == Kind::Map) return of_map(term);
  if (term.kind != Kind::Reduce || term.op != ScalarOp::Add) return {};
  const Bounds each = (*this)(term.operands[0]);
  return std::isinf(each.magnitude()) ? std::nullopt : std::optional(product(each, {0, max_points(term.axes)}));
}

std::optional<Bounds> TermBounds::of_load(const Term& load) const {
  const Buffer& buffer = program_.buffers[load.buffer];
  const bool known = stored_ != nullptr && stored_->contains(load.buffer);
  // The narrow weights are the many, and their type says nearly as much.
  if (!known && (buffer.storage != Storage::Weight || size_of(load.dtype) < 4)) return {};
  const Bounds elements = known ? stored_->at(load.buffer) : of_elements(buffer.data);
  return load.access.guard.empty() ? elements : hull(elements, of_elements(load.literal));
}

std::optional<Bounds> TermBounds::of_map(const Term& map) {
  if (map.idiom == Idiom::Nearest) return Bounds{-2 * kLargestRounded, 2 * kLargestRounded};
  if (map.idiom != Idiom::None || map.operands.empty()) return {};
  const Bounds a = (*this)(map.operands[0]), b = (*this)(map.operands.back());
  if (std::isinf(a.magnitude()) || std::isinf(b.magnitude())) return {};
  if (map.op == ScalarOp::Cast) return is_float(kernel_.terms[map.operands[0]].dtype) ? std::nullopt : std::optional(a);
  return combine(map.op, map.dtype, a, b);
}

}  // namespace ingot
