#include "frontend/stream/frames.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/extern.h"

namespace ingot::frontend {
namespace {

bool reads_own_frame(Value operand, Access access, const Shape& domain, const IndexExpr& size) {
  const std::optional<int> from = axis_of_size(operand->shape, size), to = axis_of_size(domain, size);
  if (!to) return !from;
  const IndexExpr frame = axes_of(domain)[*to];
  if (from && std::exchange(access.index[*from], 0) != frame) return false;
  return !access.uses(frame.name());
}

bool keeps_frames_apart(const Node& node, const IndexExpr& size) {
  if (llvm::is_contained(node.extents, size)) return false;
  if (node.results.size() != 1 || !node.regions.empty()) return true;
  const Shape& domain = (node.op == Op::Scatter ? node.inputs[1] : node.result())->shape;
  for (const auto& [operand, access] : llvm::zip(node.inputs, node.accesses)) {
    if (!reads_own_frame(operand, access, domain, size)) return false;
  }
  const std::optional<int> axis = axis_of_size(domain, size);
  const auto is_along = [&](int along) {
    return axis == along || llvm::any_of(node.inputs, [&](Value x) { return x->shape[along] == size; });
  };
  switch (node.op) {
    case Op::Const: return !axis;
    case Op::Iota: return !axis || !node.indices[0].uses(cat('i', *axis));
    case Op::Roll: return !axis || node.indices[*axis] == 0;
    case Op::Scatter: return axis.has_value() == axis_of_size(node.result()->shape, size).has_value();
    case Op::Concat:
    case Op::Cumulate: return !is_along(node.axis);
    case Op::Sort: return !is_along(node.result()->rank() - 1);
    default: return true;
  }
}

constexpr const char* kMixes = "mixes positions along the axis";

}  // namespace

std::optional<int> axis_of_size(const Shape& shape, const IndexExpr& size) {
  require(llvm::count(shape, size) <= 1, kMixes);
  const auto found = llvm::find(shape, size);
  return found == shape.end() ? std::nullopt : std::optional(static_cast<int>(found - shape.begin()));
}

void require_separate_elements(const Node& node) {
  require(!node.callee || node.callee->form == Extern::Form::Scalar,
          "is C++ that takes whole tensors, and so cannot be streamed; write it as a graph or a scalar function");
}

void require_separate_frames(const Node& node, const IndexExpr& size) {
  require_separate_elements(node);
  require(keeps_frames_apart(node, size), kMixes);
  for (const Region& region : node.regions) {
    for (const auto& inner : region.nodes) require_separate_frames(*inner, size);
  }
}

}  // namespace ingot::frontend
