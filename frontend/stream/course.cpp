#include "frontend/stream/course.h"

#include <numeric>

#include "ir/index_atoms.h"

namespace ingot::frontend {
namespace {

using Kind = Atom::Kind;
constexpr const char* kName = "t";
constexpr const char* kUneven = "does not move along the axis at an even pace";

Motion over_period(Motion motion, int64_t period) {
  require(period / motion.period < kFar / std::max(std::abs(motion.rise), motion.period), kUneven);
  return {period, motion.rise * (period / motion.period)};
}

Motion added(Motion a, int64_t factor, Motion b) {
  const int64_t period = std::lcm(a.period, b.period);
  return {period, over_period(a, period).rise + factor * over_period(b, period).rise};
}

Course combined(Kind kind, const Course& a, const Course& b, Motion motion) {
  return {apply(kind, a.exact, b.exact), apply(kind, a.steady, b.steady), motion, std::max(a.settles, b.settles),
          a.mirrors || b.mirrors};
}

Course divided(Kind kind, const Course& a, const Course& divisor) {
  require(divisor.exact.is_constant(), kUneven);
  const int64_t by = divisor.exact.constant();
  const Motion whole = over_period(a.motion, a.motion.period * (by / std::gcd(a.motion.rise, by)));
  return combined(kind, a, divisor, {whole.period, kind == Kind::Mod ? 0 : whole.rise / by});
}

/// Of two sides that grow at different paces, one holds early and the other late.
Course extremum(Kind kind, const Course& a, const Course& b, int64_t middle) {
  const Motion gap = added(a.motion, -1, b.motion);
  if (gap.rise == 0) return combined(kind, a, b, over_period(a.motion, gap.period));
  const Course& faster = gap.rise > 0 ? a : b;
  const Course& slower = gap.rise > 0 ? b : a;
  const Course& early = kind == Kind::Max ? slower : faster;
  const Course lead{.steady = faster.steady - slower.steady, .motion = {gap.period, std::abs(gap.rise)}};
  if (span_of(lead.steady, middle).hi < 0) return early;

  const Course& late = kind == Kind::Max ? faster : slower;
  Course course = combined(kind, a, b, late.motion);
  course.steady = late.steady;
  course.settles = std::max(course.settles, stays_positive_from(lead));
  course.mirrors |= kind != Kind::Max || early.motion.rise != 0;
  return course;
}

Course course_of_atom(const std::shared_ptr<const Atom>& atom, int64_t middle) {
  const IndexExpr whole(1, atom);
  if (!whole.uses(kName)) return {whole, whole};
  if (atom->kind == Kind::Variable) return {whole, whole, {1, 1}};
  const Course a = course_of(atom->left, middle);
  const Course b = course_of(atom->right, middle);
  if (atom->kind == Kind::Min || atom->kind == Kind::Max) return extremum(atom->kind, a, b, middle);
  if (atom->kind != Kind::Product) return divided(atom->kind, a, b);
  require(a.motion.rise == 0 && b.motion.rise == 0, kUneven);
  return combined(atom->kind, a, b, added(a.motion, 1, b.motion));
}

}  // namespace

IndexExpr position_variable() { return IndexExpr::variable(kName, {-kFar, kFar}); }

IndexExpr at_position(const IndexExpr& expr, const IndexExpr& position) { return expr.substitute({{kName, position}}); }

Interval span_of(const IndexExpr& expr, int64_t first, int64_t count) {
  return expr.range({{kName, {first, first + count - 1}}});
}

int64_t first_position(const std::function<bool(int64_t)>& holds) {
  int64_t lo = -kFar, hi = kFar;
  while (lo < hi) {
    const int64_t middle = lo + (hi - lo) / 2;
    if (holds(middle)) {
      hi = middle;
    } else {
      lo = middle + 1;
    }
  }
  return lo;
}

Course course_of(const IndexExpr& expr, int64_t middle) {
  Course sum{expr.offset(), expr.offset()};
  int moving = 0;
  for (const auto& [factor, atom] : expr.summands()) {
    const Course part = course_of_atom(atom, middle);
    moving += part.motion.rise != 0 || part.has_start() ? 1 : 0;
    sum = {sum.exact + factor * part.exact, sum.steady + factor * part.steady, added(sum.motion, factor, part.motion),
           std::max(sum.settles, part.settles), sum.mirrors || part.mirrors || (part.has_start() && factor < 0)};
  }
  sum.mirrors |= sum.has_start() && moving > 1;
  return sum;
}

int64_t stays_positive_from(const Course& course) {
  return first_position([&](int64_t first) { return span_of(course.steady, first, course.motion.period).lo >= 0; });
}

}  // namespace ingot::frontend
