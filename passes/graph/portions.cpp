#include "passes/graph/portions.h"

#include <llvm/ADT/STLExtras.h>

namespace ingot {
namespace {

Shape shape_of(const Box& box) {
  Shape shape;
  for (const Run& run : box) shape.push_back(run.count);
  return shape;
}

Shape positions_in(const Box& box) {
  Shape positions = axes_of(shape_of(box));
  for (const auto& [position, run] : llvm::zip(positions, box)) position = run.start + run.step * position;
  return positions;
}

// An operand without an access lines up with the result's last axes, but where it is broadcast or joined.
Box aligned_box(const Node& node, Value operand, const Box& box) {
  Box part = whole_box(operand->shape);
  const Shape& shape = node.result()->shape;
  for (size_t k = 0, axis = shape.size() - part.size(); k < part.size(); ++k, ++axis) {
    if (operand->shape[k] == shape[axis]) part[k] = box[axis];
  }
  return part;
}

Access within(const Portion& portion, Access access) {
  for (const auto& [position, run] : llvm::zip(access.index, portion.box))
    position = floor_div(position - run.start, run.step);
  return access;
}

Value view_unless_whole(Builder& b, Value x, const Shape& shape, const Access& access, const Tensor& fill) {
  return x->shape == shape && access == Access{axes_of(shape)} ? x : b.view(x, shape, access, fill);
}

}  // namespace

Box whole_box(const Shape& shape) {
  Box box;
  for (const IndexExpr& size : shape) box.push_back({0, size});
  return box;
}

bool is_cuttable(const Node& node) {
  return llvm::is_contained(
      {Op::View, Op::Roll, Op::Concat, Op::Map, Op::Reduce, Op::Contract, Op::Gather, Op::Cumulate}, node.op);
}

bool can_cut(const Node& node, int axis) {
  if (node.op == Op::Roll) return node.indices[axis] == 0;
  return (node.op != Op::Concat && node.op != Op::Cumulate) || axis != node.axis;
}

Access reading_for(const Node& node, size_t operand, const Box& box) {
  if (operand < node.accesses.size()) return node.accesses[operand].substitute(bind('i', positions_in(box)));
  return {positions_in(aligned_box(node, node.inputs[operand], box))};
}

Portion compute_portion(Builder& b, const Node& node, const Box& box, const Portions& portions) {
  Node part{node, node.inputs, {}, {}, node.sources};
  for (size_t k = 0; k < node.inputs.size(); ++k) {
    const Value whole = node.inputs[k];
    const auto found = portions.find(whole);
    const Portion held = found != portions.end() ? found->second : Portion{whole, whole_box(whole->shape)};
    const Access access = within(held, reading_for(node, k, box));
    if (k < node.accesses.size()) {
      part.inputs[k] = held.value;
      part.accesses[k] = access;
    } else {
      part.inputs[k] =
          view_unless_whole(b, held.value, shape_of(aligned_box(node, whole, box)), access, Tensor(whole->dtype, {}));
    }
  }
  const Shape shape = shape_of(box);
  if (node.op == Op::View) return {view_unless_whole(b, part.inputs[0], shape, part.accesses[0], node.tensor), box};
  return {b.append(std::move(part), {{node.result()->dtype, shape}}).result(), box};
}

}  // namespace ingot
