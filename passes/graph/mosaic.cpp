#include "passes/graph/mosaic.h"

#include <algorithm>

#include "ir/walk.h"
#include "passes/graph/views.h"

namespace ingot {
namespace {

constexpr int kMaxCuts = 2048;

bool holds(const IndexExpr& condition) { return at_most(0, condition); }
bool fails(const IndexExpr& condition) { return at_most(condition, -1); }

struct Cut {
  int axis;
  IndexExpr at;
};

// Where a box can be cut so that the condition holds on one side and fails on the other.
std::optional<Cut> cut_for(const IndexExpr& condition, const Shape& shape) {
  const Shape axes = axes_of(shape);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const int64_t stride = axes[axis].is_variable() ? condition.stride(axes[axis].name()).value_or(0) : 0;
    if (stride == 0) continue;
    const IndexExpr rest = condition - stride * axes[axis];
    const IndexExpr at = stride > 0 ? ceil_div(-rest, stride) : floor_div(rest, -stride) + 1;
    if (at.axes().empty() && at_most(0, at) && at_most(at, shape[axis]) && at != 0 && at != shape[axis])
      return Cut{axis, at};
  }
  return {};
}

// That an index which wraps round once has done so. Beside its quotient, a remainder is a reshape and not a wrap.
std::vector<IndexExpr> wraps_of(const Access& access) {
  std::vector<IndexExpr> dividends, conditions;
  std::vector<const Atom*> remainders;
  for (const IndexExpr& position : access.index) {
    position.for_each_atom([&](const Atom& atom) {
      if (atom.kind == Atom::Kind::FloorDiv) dividends.push_back(atom.left);
      if (atom.kind == Atom::Kind::Mod && atom.right.is_constant()) remainders.push_back(&atom);
    });
  }
  for (const Atom* atom : remainders) {
    const Interval turns = floor_div(atom->left, atom->right).range();
    if (turns.hi == turns.lo + 1 && std::ranges::count(dividends, atom->left) == 0)
      conditions.push_back(atom->left - turns.hi * atom->right);
  }
  return conditions;
}

// The box that holds all the elements of a mask that are `wanted`, as a guard, if it holds no others.
std::optional<Access> box_of(const Tensor& mask, bool wanted, const Shape& axes) {
  std::vector<Interval> box(mask.shape().size(), {INT32_MAX, -1});
  int64_t position = 0, count = 0, volume = 1;
  for_each_point(mask.shape(), 0, [&](const Ints& point) {
    if (mask.elements<bool>()[position++] != wanted) return;
    ++count;
    for (size_t k = 0; k < box.size(); ++k) box[k] = {std::min(box[k].lo, point[k]), std::max(box[k].hi, point[k])};
  });
  if (count == 0) return {};
  Access inside;
  const Shape index = broadcast_index(axes, mask.type().shape);
  for (size_t k = 0; k < box.size(); ++k) {
    inside.keep_within(index[k] - box[k].lo, box[k].hi - box[k].lo + 1);
    volume *= box[k].hi - box[k].lo + 1;
  }
  return volume == count ? std::optional(inside) : std::nullopt;
}

}  // namespace

std::vector<Mosaic> Mosaic::pieces() const {
  if (halves.empty()) return {*this};
  std::vector<Mosaic> all = halves[0].pieces();
  std::ranges::move(halves[1].pieces(), std::back_inserter(all));
  return all;
}

Shape Mosaic::position() const {
  Shape index = axes_of(shape);
  for (size_t k = 0; k < index.size(); ++k) index[k] = index[k] + start[k];
  return index;
}

Value Mosaic::build(Builder& b) const {
  if (!halves.empty()) return b.concat({halves[0].build(b), halves[1].build(b)}, axis);
  return source->shape == shape && access.index == axes_of(shape) ? source : b.view(source, shape, access);
}

Tracer::Tracer(const Readers& readers, Value origin) {
  carriers_.insert(origin);
  for (size_t next = 0; next < carriers_.size();) {
    for (const Node* node : readers.of(carriers_[next++])) {
      if (node->results.size() != 1 || carries(node->result())) continue;
      if (std::ranges::any_of(cases_of(node->result()), [&](const Case& each) { return carries(each.source); }))
        carriers_.insert(node->result());
    }
  }
}

std::vector<Tracer::Case> Tracer::cases_of_select(const Node& select) {
  const std::optional<Tensor> mask = constants_.affordable_value_of(select.inputs[0]);
  const Shape axes = axes_of(select.result()->shape);
  for (const bool wanted : {true, false}) {
    const std::optional<Access> box = mask ? box_of(*mask, wanted, axes) : std::nullopt;
    const Value inside = select.inputs[wanted ? 1 : 2], outside = select.inputs[wanted ? 2 : 1];
    if (box)
      return {{inside, {broadcast_index(axes, inside->shape), box->guard}},
              {outside, {broadcast_index(axes, outside->shape)}}};
  }
  return {};
}

// Two tensors, each padded with zeros where the other lies. Adding those would only have made a negative zero positive.
std::vector<Tracer::Case> Tracer::cases_of_sum(const Node& sum) {
  std::vector<Case> cases;
  for (const Value term : sum.inputs) {
    const Node* padded = made_by(term, Op::View);
    if (!padded || term->shape != sum.result()->shape || padded->accesses[0].guard.size() != 1 ||
        padded->tensor.as_double() != 0)
      return {};
    cases.push_back({term, {axes_of(term->shape), padded->accesses[0].guard}});
  }
  return fails(cases[0].access.guard[0] + cases[1].access.guard[0]) ? cases : std::vector<Case>{};
}

const std::vector<Tracer::Case>& Tracer::cases_of(Value value) {
  const auto [entry, added] = cases_.try_emplace(value);
  std::vector<Case>& cases = entry->second;
  if (!added || !value->node) return cases;
  const Node& node = *value->node;
  if (const std::optional<Reading> reading = reading_of(node)) return cases = {{reading->source, reading->access}};
  if (const std::optional<Access> block = block_of(node))
    return cases = {{node.inputs[1], *block}, {node.inputs[0], {axes_of(value->shape)}}};
  if (made_by(value, ScalarOp::Select)) return cases = cases_of_select(node);
  if (made_by(value, ScalarOp::Add)) return cases = cases_of_sum(node);
  if (node.op != Op::Concat) return cases;
  Shape index = axes_of(value->shape);
  for (const Value part : node.inputs) {
    cases.push_back({part, {index}});
    index[node.axis] = index[node.axis] - part->shape[node.axis];
    if (cases.size() < node.inputs.size()) cases.back().access.keep_if(-1 - index[node.axis]);
  }
  return cases;
}

bool Tracer::cut(Mosaic& box, const IndexExpr& condition, int& budget) {
  const std::optional<Cut> found = budget > 0 ? cut_for(condition, box.shape) : std::nullopt;
  if (!found) return false;
  --budget;
  const auto [axis, at] = *found;
  for (const auto& [start, length] : {std::pair{IndexExpr(0), at}, {at, box.shape[axis] - at}}) {
    Mosaic half{box.start, box.shape, box.source};
    half.start[axis] = half.start[axis] + start;
    half.shape[axis] = length;
    Shape index = axes_of(half.shape);
    index[axis] = index[axis] + start;
    half.access = compose({index}, box.access);
    follow(half, budget);
    box.halves.push_back(std::move(half));
  }
  box.axis = axis;
  return true;
}

void Tracer::follow(Mosaic& box, int& budget) {
  const auto cuts = [&](const IndexExpr& condition) { return carries(box.source) && cut(box, condition, budget); };
  for (bool moved = true; std::exchange(moved, false);) {
    if (std::ranges::any_of(wraps_of(box.access), cuts)) return;
    for (const Case& each : cases_of(box.source)) {
      const Access composed = compose(box.access, each.access);
      if (std::ranges::any_of(composed.guard, fails)) continue;
      if (!std::ranges::all_of(composed.guard, holds) || composed.complexity() > kMaxComplexity) {
        static_cast<void>(std::ranges::any_of(composed.guard, cuts));
        return;
      }
      box.source = each.source;
      box.access = composed;
      moved = true;
      break;
    }
  }
}

Mosaic Tracer::trace(Value value, const Shape& shape, const Access& access) {
  Mosaic box{Shape(shape.size()), shape, value, access};
  int budget = kMaxCuts;
  if (max_elements(shape) > 0) follow(box, budget);
  return box;
}

Mosaic Tracer::trace_rows(Value value, int axis, const IndexExpr& start, const IndexExpr& length) {
  Shape shape = value->shape;
  shape[axis] = length;
  Access access{axes_of(shape)};
  access.index[axis] = access.index[axis] + start;
  return trace(value, shape, access);
}

}  // namespace ingot
