#include "frontend/stream/patterns.h"

#include <algorithm>
#include <cmath>

#include "ir/builder.h"
#include "ir/evaluate.h"

namespace ingot::frontend {
namespace {

/// The largest factor of a resize that is looked for.
constexpr int64_t kMaxPeriod = 2048;

int64_t elements_after(const Ints& shape, int64_t axis) {
  return max_elements(to_shape({shape.begin() + axis + 1, shape.end()}));
}

/// A tensor as [rows, positions, the elements of one position].
struct Rows {
  Rows(const Tensor& x, const Track& track)
      : length(track.length(x.type().shape)),
        width(elements_after(x.shape(), track.axis)),
        count(x.size() / (length * width)) {}

  int64_t start(int64_t row, int64_t position) const { return (row * length + position) * width; }

  int64_t length, width, count;
};

bool same_at(const Tensor& x, const Rows& rows, int64_t a, int64_t b) {
  const int64_t size = size_of(x.dtype());
  const auto bytes = [&](int64_t row, int64_t at) {
    return x.bytes().substr(rows.start(row, at) * size, rows.width * size);
  };
  for (int64_t row = 0; row < rows.count; ++row) {
    if (bytes(row, a) != bytes(row, b)) return false;
  }
  return true;
}

/// The pace of `at` from `first` on, over `count` positions.
std::optional<Motion> find_motion(const std::function<int64_t(int64_t)>& at, int64_t first, int64_t count) {
  for (int64_t period = 1; 2 * period <= count; ++period) {
    const int64_t rise = at(first + period) - at(first);
    int64_t next = first;
    while (next + period < first + count && at(next + period) - at(next) == rise) ++next;
    if (rise > 0 && next + period == first + count) return Motion{period, rise};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Repetition> find_repetition(const Tensor& x, const Track& track) {
  const Rows rows(x, track);
  const int64_t quarter = rows.length / 4;
  for (int64_t period = 1; period <= std::min(track.rate, std::max<int64_t>(quarter, 1)); ++period) {
    if (track.rate % period != 0) continue;
    int64_t lead = rows.length - period;
    while (lead > 0 && same_at(x, rows, lead - 1, lead - 1 + period)) --lead;
    if (lead <= quarter) return Repetition{lead, period};
  }
  return std::nullopt;
}

std::optional<int64_t> find_slope(const Tensor& x, const Track& track) {
  const Rows rows(x, track);
  const double slope = x.as_double(rows.start(0, 1)) - x.as_double(0);
  for (int64_t k = 0; k < x.size(); ++k) {
    const int64_t position = k / rows.width % rows.length;
    const double value = x.as_double(k);
    if (value != std::floor(value) || std::abs(value) > kFar) return std::nullopt;
    if (position > 0 && value - x.as_double(k - rows.width) != slope) return std::nullopt;
  }
  return track.blocks == 1 && x.dtype() != DType::Bool ? std::optional(static_cast<int64_t>(slope)) : std::nullopt;
}

std::optional<IndexExpr> find_formula(const Tensor& subscripts, const Shape& shape) {
  if (subscripts.size() <= 1) return std::nullopt;
  const Ints& sizes = subscripts.shape();
  const Ints values = subscripts.as_ints();
  const int64_t longest = std::ranges::max_element(sizes) - sizes.begin();
  const int64_t first = sizes[longest] / 4, stride = elements_after(sizes, longest);
  const auto at = [&](int64_t position) { return values[position * stride]; };
  const std::optional<Motion> motion = find_motion(at, first, std::min(sizes[longest] / 2, 2 * kMaxPeriod));
  if (!motion) return std::nullopt;

  int64_t phase = -kFar;
  for (int64_t k = first; k < first + motion->period; ++k)
    phase = std::max(phase, motion->period * at(k) - motion->rise * k);
  const Shape own = axes_of(to_shape(sizes));
  IndexExpr formula = floor_div(motion->rise * own[longest] + phase, motion->period);
  for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    if (axis == longest || sizes[axis] == 1) continue;
    formula = formula + (values[first * stride + elements_after(sizes, axis)] - at(first)) * own[axis];
  }
  formula = clamp(formula, std::ranges::min(values), std::ranges::max(values));

  Region scratch;
  if (Constants().value_of(Builder(scratch).iota(DType::I64, to_shape(sizes), formula))->as_ints() != values) return {};
  return formula.substitute(bind('i', broadcast_index(axes_of(shape), to_shape(sizes))));
}

}  // namespace ingot::frontend
