// Finds the rule behind a stored table from all of its entries.
#pragma once

#include "frontend/stream/signal.h"

namespace ingot::frontend {

/// After `lead` positions, the constant repeats every `period`.
struct Repetition {
  int64_t lead = 0, period = 1;
};

/// The period divides the track's rate. Only the first quarter may depart from it.
std::optional<Repetition> find_repetition(const Tensor& x, const Track& track);
/// The whole number by which every element grows from one position to the next.
std::optional<int64_t> find_slope(const Tensor& x, const Track& track);
/// The formula, over `axes_of(shape)`, of subscripts that advance evenly, as in resizing and framing.
std::optional<IndexExpr> find_formula(const Tensor& subscripts, const Shape& shape);

}  // namespace ingot::frontend
