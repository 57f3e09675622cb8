#include "passes/views.h"

#include <algorithm>

namespace ingot {
namespace {

std::optional<Reading> reading_of_concat(const Node& node) {
  const Value part = node.inputs[0];
  if (part->shape[node.axis].range().lo < 1 || std::ranges::count(node.inputs, part) != std::ssize(node.inputs))
    return {};
  Access access{axes_of(node.result()->shape)};
  access.index[node.axis] = mod(access.index[node.axis], part->shape[node.axis]);
  return Reading{part, access};
}

// The formula that gives constant indices, if they vary along one axis only.
std::optional<IndexExpr> formula(Value indices, const Shape& shape, int64_t extent) {
  const Tensor* tensor = constant_in(indices);
  if (!tensor || tensor->size() == 0 || extent == 0) return {};
  if (tensor->size() > 1 && std::ranges::max(tensor->shape()) != tensor->size()) return {};
  const Ints values = tensor->as_ints();
  if (std::ranges::min(values) < 0 || std::ranges::max(values) >= extent) return {};
  const IndexExpr position = flatten(broadcast_index(axes_of(shape), indices->shape), indices->shape);
  const int64_t step = values.size() > 1 ? values[1] - values[0] : 0;
  bool even = true, rotated = true;
  for (int64_t k = 0; k < std::ssize(values); ++k) {
    even = even && values[k] == values[0] + k * step;
    rotated = rotated && values[k] == (values[0] + k) % extent;
  }
  if (even) return values[0] + step * position;
  return rotated ? std::optional(mod(values[0] + position, extent)) : std::nullopt;
}

std::optional<Reading> reading_of_gather(const Node& node) {
  if (!is_static(node.extents)) return {};
  Shape subscripts;
  for (size_t k = 0; k < node.extents.size(); ++k) {
    const std::optional<IndexExpr> found =
        formula(node.inputs[k + 1], node.result()->shape, node.extents[k].constant());
    if (!found) return {};
    subscripts.push_back(*found);
  }
  return Reading{node.inputs[0], node.accesses[0].substitute(bind('g', subscripts))};
}

}  // namespace

std::optional<Reading> reading_of(const Node& node) {
  if (node.op == Op::Concat) return reading_of_concat(node);
  if (node.op == Op::Gather) return reading_of_gather(node);
  const std::optional<Access> access = view_access(node);
  return access ? std::optional(Reading{node.inputs[0], *access}) : std::nullopt;
}

}  // namespace ingot
