#include "passes/graph/views.h"

#include <algorithm>
#include <numeric>

#include "ir/walk.h"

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

std::optional<IndexExpr> formula(const Tensor& indices, const Shape& shape, int64_t extent) {
  if (indices.size() == 0) return {};
  const Ints values = indices.as_ints(), &sizes = indices.shape();
  if (std::ranges::min(values) < 0 || std::ranges::max(values) >= extent) return {};
  const Shape axes = broadcast_index(axes_of(shape), to_shape(sizes));
  for (const bool wraps : {false, true}) {
    Ints steps(sizes.size());
    IndexExpr sum = values[0];
    for (int64_t k = std::ssize(sizes) - 1, stride = 1; k >= 0; stride *= sizes[k--]) {
      if (sizes[k] > 1) steps[k] = wraps ? values[stride] != values[0] : values[stride] - values[0];
      sum = sum + steps[k] * axes[k];
    }
    auto next = values.begin();
    bool fits = true;
    for_each_point(sizes, 0, [&](const Ints& point) {
      const int64_t value = std::inner_product(point.begin(), point.end(), steps.begin(), values[0]);
      fits = *next++ == (wraps ? value % extent : value) && fits;
    });
    if (fits) return wraps ? mod(sum, extent) : sum;
  }
  return {};
}

std::optional<Reading> reading_of_gather(const Node& node) {
  const auto subscripts = subscript_formulas(node, node.result()->shape, [](Value indices) {
    return constant_in(indices) ? std::optional(*constant_in(indices)) : std::nullopt;
  });
  return subscripts ? std::optional(Reading{node.inputs[0], node.accesses[0].substitute(*subscripts)}) : std::nullopt;
}

}  // namespace

std::optional<Reading> reading_of(const Node& node) {
  if (node.op == Op::Concat) return reading_of_concat(node);
  if (node.op == Op::Gather) return reading_of_gather(node);
  const std::optional<Access> access = view_access(node);
  return access ? std::optional(Reading{node.inputs[0], *access}) : std::nullopt;
}

std::optional<Bindings> subscript_formulas(const Node& node, const Shape& shape,
                                           const std::function<std::optional<Tensor>(Value)>& value_of) {
  Shape subscripts;
  for (size_t k = 0; k < node.extents.size(); ++k) {
    const std::optional<Tensor> indices = value_of(node.inputs[node.inputs.size() - node.extents.size() + k]);
    const auto found =
        indices && node.extents[k].is_constant() ? formula(*indices, shape, node.extents[k].constant()) : std::nullopt;
    if (!found) return {};
    subscripts.push_back(*found);
  }
  return bind('g', subscripts);
}

std::optional<Access> block_of(const Node& node) {
  if (node.op != Op::Scatter || node.scalar != ScalarOp::Replace || !node.extents.empty()) return {};
  const Shape &shape = node.inputs[1]->shape, own = axes_of(shape), axes = axes_of(node.result()->shape);
  if (!is_static(shape)) return {};
  Access block{Shape(shape.size())};
  auto left = std::ranges::count_if(shape, [](const IndexExpr& extent) { return extent != 1; });
  for (size_t k = 0; k < axes.size(); ++k) {
    const int64_t start = node.accesses[0].index[k].offset();
    const IndexExpr moving = node.accesses[0].index[k] - start;
    if (moving == 0) {
      block.keep_within(axes[k] - start, 1);
      continue;
    }
    const size_t along = std::ranges::find(own, moving) - own.begin();
    if (along == own.size() || block.index[along] != 0) return {};
    block.index[along] = axes[k] - start;
    block.keep_within(axes[k] - start, shape[along]);
    --left;
  }
  return left == 0 ? std::optional(block) : std::nullopt;
}

}  // namespace ingot
