#include "frontend/grad/adjoints.h"

#include <algorithm>

#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

int64_t end_of(const Share& share) { return share.first + share.value.size(share.axis).constant(); }

/// The stretches lie in order along one axis, and do not overlap.
Array laid_out(const std::vector<Share>& stretches, const Shape& shape) {
  const Share& front = stretches.front();
  const int axis = front.axis;
  if (axis < 0) return front.value;
  const Shape none(shape.size());
  if (stretches.size() == 1)
    return pad(front.value, replaced(none, axis, front.first), replaced(none, axis, shape[axis] - end_of(front)));
  Arrays parts;
  int64_t reached = 0;
  const auto fill_up_to = [&](int64_t end) {
    if (end > reached) parts.push_back(zeros(front.value, replaced(shape, axis, end - reached)));
  };
  for (const Share& stretch : stretches) {
    fill_up_to(stretch.first);
    parts.push_back(stretch.value);
    reached = end_of(stretch);
  }
  fill_up_to(shape[axis].constant());
  return concat(parts, axis);
}

}  // namespace

Array Adjoints::total(Value value, const Array& copy) const {
  if (!has(value)) return zeros(copy.with(copy.builder().scalar(widened(copy.dtype()), 0)), copy.shape());
  std::vector<Share> shares = shares_.at(value);
  std::ranges::stable_sort(shares, {}, &Share::first);
  std::vector<std::vector<Share>> layers;
  for (const Share& share : shares) {
    const auto open = std::ranges::find_if(layers, [&](const std::vector<Share>& layer) {
      return share.axis >= 0 && layer.back().axis == share.axis && end_of(layer.back()) <= share.first;
    });
    (open == layers.end() ? layers.emplace_back() : *open).push_back(share);
  }
  Array sum = laid_out(layers[0], copy.shape());
  for (size_t k = 1; k < layers.size(); ++k) sum = sum + laid_out(layers[k], copy.shape());
  return sum;
}

}  // namespace ingot::frontend
