#include "frontend/grad/transpose.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/grad/inverse.h"
#include "frontend/grad/phases.h"

namespace ingot::frontend {
namespace {

/// A scatter is worth about this many candidates that fail their guard.
constexpr double kScatterCost = 32;

double points(const Shape& shape) { return static_cast<double>(max_elements(shape)); }

bool is_empty(const Reading& read) { return max_elements(read.shape) == 0 || max_elements(read.domain) == 0; }

bool pays(const Inverse& inverse, const Reading& read) {
  return points(read.shape) * (points(inverse.extents) - 1) <= kScatterCost * points(read.domain);
}

/// The factor's access at each candidate, guarded no more than it must be to stay within the array.
Access at_candidates(const Factor& factor, const Inverse& inverse) {
  Access access = factor.access.substitute(bind('i', inverse.point.index));
  for (const auto& [index, extent] : llvm::zip(access.index, factor.array.shape())) access.keep_within(index, extent);
  return access;
}

Array scatter_terms(const Reading& read, const std::vector<Factor>& factors,
                    const std::function<Array(const Arrays&)>& term) {
  Arrays operands;
  for (Factor factor : factors) {
    for (const IndexExpr& condition : read.access.guard) factor.access.keep_if(condition);
    operands.push_back(factor.array.view(read.domain, factor.access));
  }
  // A scatter has no guard, so the zeros of the points that fail it go to the nearest element.
  Shape index = read.access.index;
  for (auto [position, extent] : llvm::zip(index, read.shape)) {
    if (!read.access.guard.empty()) position = clamp(position, 0, extent - 1);
  }
  const Array terms = term(operands);
  return terms.with(
      terms.builder().scatter(ScalarOp::Add, zeros(terms, read.shape).value(), terms.value(), {}, {}, {index}));
}

/// Axes that the access does not follow are summed once, and broadcast.
Array sum_candidates(const Array& x, const Shape& shape, const Shape& extents, const Access& access) {
  Shape followed = shape;
  for (auto [axis, extent] : llvm::enumerate(followed)) {
    if (!access.uses(cat('i', axis))) extent = 1;
  }
  return x.reduce(ScalarOp::Add, followed, extents, access).broadcast(shape);
}

bool is_reshape(const Reading& read) {
  return read.access.guard.empty() && element_count(read.shape) == element_count(read.domain) &&
         flatten(read.access.index, read.shape) == flatten(axes_of(read.domain), read.domain);
}

}  // namespace

Array sum_products(const Reading& read, const std::vector<Factor>& factors) {
  const Array& first = factors[0].array;
  if (is_empty(read)) return zeros(first, read.shape);
  const bool alone = factors.size() == 1;
  if (alone && is_reshape(read)) return first.view(read.domain, factors[0].access).reshape(read.shape);
  const std::optional<Inverse> inverse = invert(read.access, read.domain, read.shape);
  // Scattering products would store them all, however much it saved.
  if (!inverse || (alone && !pays(*inverse, read)))
    return scatter_terms(read, factors, [&](const Arrays& x) { return alone ? x[0] : x[0] * x[1]; });

  Access access = at_candidates(factors[0], *inverse);
  const Access second = alone ? Access{} : at_candidates(factors[1], *inverse);
  for (const IndexExpr& condition : inverse->point.guard) {
    if (!llvm::is_contained(second.guard, condition)) access.keep_if(condition);
  }
  if (!alone) return contract_in_phases({first, access}, {factors[1].array, second}, read.shape, inverse->extents);
  return inverse->extents.empty() ? first.view(read.shape, access)
                                  : sum_candidates(first, read.shape, inverse->extents, access);
}

Array sum_terms(const Reading& read, const std::vector<Factor>& factors,
                const std::function<Array(const Arrays&)>& term) {
  if (is_empty(read)) return zeros(factors[0].array, read.shape);
  const std::optional<Inverse> inverse = invert(read.access, read.domain, read.shape);
  if (!inverse || !pays(*inverse, read)) return scatter_terms(read, factors, term);
  const Shape all = joined({read.shape, inverse->extents});
  const int rank = static_cast<int>(read.shape.size());
  Arrays operands;
  for (const Factor& factor : factors) {
    Access access = at_candidates(factor, *inverse);
    for (const IndexExpr& condition : inverse->point.guard) {
      if (operands.empty()) access.keep_if(condition);
    }
    operands.push_back(factor.array.view(all, access.substitute(bind('r', part(axes_of(all), rank)))));
  }
  return term(operands).sum(axis_range(rank, std::ssize(all)), /*keep_axes=*/false);
}

Array sum_to(const Array& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  const Shape axes = axes_of(x.shape());
  return sum_products({shape, x.shape(), {broadcast_index(axes, shape)}}, {{x, {axes}}});
}

}  // namespace ingot::frontend
