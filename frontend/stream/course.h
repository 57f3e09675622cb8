// How an index expression behaves as a position along an endless signal grows.
#pragma once

#include "ir/index_expr.h"

namespace ingot::frontend {

/// Further from the start, either way, than any position.
constexpr int64_t kFar = int64_t{1} << 40;

/// The position along a signal. It may be negative, and the signal has no end.
IndexExpr position_variable();
IndexExpr at_position(const IndexExpr& expr, const IndexExpr& position);
/// The values that `expr` takes at `count` positions from `first` on.
Interval span_of(const IndexExpr& expr, int64_t first, int64_t count = 1);
/// The first position for which `holds`, which stays true from there on, or kFar.
int64_t first_position(const std::function<bool(int64_t)>& holds);

/// Every `period` positions, a value grows by `rise`.
struct Motion {
  int64_t period = 1;
  int64_t rise = 0;
};

struct Course {
  IndexExpr exact;          ///< Without the minima and maxima that act only at the end of the signal.
  IndexExpr steady;         ///< Without those that act only at its start either.
  Motion motion;            ///< Of `steady`.
  int64_t settles = -kFar;  ///< From this position on, `exact` is `steady`.
  bool mirrors = false;     ///< At the start, it does something other than wait at one value.

  bool has_start() const { return settles > -kFar; }
};

/// The start and the end are told apart by the side of `middle` that they lie on. Throws unless the growth is even.
Course course_of(const IndexExpr& expr, int64_t middle);
/// A position from which a rising course is never negative.
int64_t stays_positive_from(const Course& course);

}  // namespace ingot::frontend
