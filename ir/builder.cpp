#include "ir/builder.h"

#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

#include "ir/limits.h"
#include "ir/verify.h"

namespace ingot {
namespace {

Values prepend(Values first, const Values& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

}  // namespace

const Node& Builder::append(Node node, const std::vector<Type>& types) {
  Budget::spend(Budget::Nodes, 1);
  auto made = std::make_unique<Node>(std::move(node));
  for (const Type& type : types) made->results.push_back(std::make_unique<ValueDef>(ValueDef{type, made.get()}));
  if (made->sources.empty()) made->sources = sources;
  verify(*made);
  return *region_->nodes.emplace_back(std::move(made));
}

Value Builder::append_one(const Attributes& attributes, const Values& inputs, const Type& type) {
  return append({attributes, inputs}, {type}).result();
}

Value Builder::constant(Tensor tensor) {
  const Type type = tensor.type();
  return append_one({.op = Op::Const, .tensor = std::move(tensor)}, {}, type);
}

Value Builder::iota(DType dtype, const Shape& shape, const IndexExpr& value) {
  return append_one({.op = Op::Iota, .indices = {value}}, {}, {dtype, shape});
}

IndexExpr Builder::symbol(Value value, Interval range) {
  const Node& node = append({{.op = Op::Symbol, .symbol = new_symbol(), .range = range}, {value}}, {});
  return IndexExpr::variable(node.symbol, range);
}

Value Builder::view(Value x, const Shape& shape, const Access& access, const std::optional<Tensor>& fill) {
  const Tensor outside = fill && !access.guard.empty() ? fill->reshaped({}) : Tensor(x->dtype, {});
  return append_one({.op = Op::View, .tensor = outside, .accesses = {access}}, {x}, {x->dtype, shape});
}

Value Builder::roll(Value x, const Shape& shifts) { return append_one({.op = Op::Roll, .indices = shifts}, {x}, *x); }

Value Builder::concat(const Values& parts, int axis) {
  require(!parts.empty(), "there is nothing to join");
  Type type = *parts[0];
  for (const Value part : parts) require(axis >= 0 && axis < part->rank(), *part, " has no axis ", axis);
  for (size_t k = 1; k < parts.size(); ++k) type.shape[axis] = type.shape[axis] + parts[k]->shape[axis];
  return append_one({.op = Op::Concat, .axis = axis}, parts, type);
}

Value Builder::map(ScalarOp op, Values operands) {
  Type type{info(op).gives_bool ? DType::Bool : operands.back()->dtype};
  for (const Value operand : operands) type.shape = broadcast_shapes(type.shape, operand->shape);
  return append_one({.op = Op::Map, .scalar = op}, operands, type);
}

Value Builder::cast(Value x, DType dtype) {
  return x->dtype == dtype ? x : append_one({.op = Op::Map, .scalar = ScalarOp::Cast}, {x}, {dtype, x->shape});
}

Value Builder::bit_cast(Value x, DType dtype) {
  return x->dtype == dtype ? x : append_one({.op = Op::Map, .scalar = ScalarOp::BitCast}, {x}, {dtype, x->shape});
}

Value Builder::reduce(ScalarOp op, Value x, const Shape& shape, const Shape& extents, const Access& access) {
  return append_one({.op = Op::Reduce, .scalar = op, .accesses = {access}, .extents = extents}, {x}, {x->dtype, shape});
}

Value Builder::contract(Value a, Value b, const Shape& shape, const Shape& extents, const Access& a_access,
                        const Access& b_access) {
  return append_one({.op = Op::Contract, .accesses = {a_access, b_access}, .extents = extents}, {a, b},
                    {a->dtype, shape});
}

Value Builder::gather(Value x, const Values& indices, const Shape& shape, const Shape& extents, const Access& access) {
  return append_one({.op = Op::Gather, .accesses = {access}, .extents = extents}, prepend({x}, indices),
                    {x->dtype, shape});
}

Value Builder::scatter(ScalarOp op, Value x, Value updates, const Values& indices, const Shape& extents,
                       const Access& access) {
  return append_one({.op = Op::Scatter, .scalar = op, .accesses = {access}, .extents = extents},
                    prepend({x, updates}, indices), *x);
}

Value Builder::cumulate(ScalarOp op, Value x, int axis) {
  return append_one({.op = Op::Cumulate, .scalar = op, .axis = axis}, {x}, *x);
}

Value Builder::sort(ScalarOp first, Value x, const IndexExpr& count) {
  Shape shape = x->shape;
  if (!shape.empty()) shape.back() = count;
  return append_one({.op = Op::Sort, .scalar = first}, {x}, {DType::I64, shape});
}

void Builder::fill_region(Region& region, const std::function<Values()>& body) {
  Region* const outer = std::exchange(region_, &region);
  outer_.push_back(outer);
  const auto leave = llvm::make_scope_exit([&, outer_sources = sources] {
    region_ = outer;
    outer_.pop_back();
    sources = outer_sources;
  });
  region.results = body();
}

bool Builder::sees(const Region& region) const {
  return &region == region_ || std::ranges::find(outer_, &region) != outer_.end();
}

Values Builder::branch(Value condition, const std::function<Values()>& if_true,
                       const std::function<Values()>& if_false) {
  Node node{{.op = Op::If}, {condition}, std::vector<Region>(2)};
  fill_region(node.regions[0], if_true);
  fill_region(node.regions[1], if_false);
  std::vector<Type> types;
  for (const Value result : node.regions[0].results) types.push_back(*result);
  return append(std::move(node), types).result_values();
}

Values Builder::loop(const IndexExpr& trips, const Values& initial, const LoopBody& body, bool conditional) {
  Node node{{.op = Op::Loop, .extents = {trips}, .symbol = new_symbol(), .conditional = conditional},
            initial,
            std::vector<Region>(1)};
  Region& region = node.regions[0];
  Values carried;
  for (const Value value : initial) carried.push_back(region.add_argument(*value));
  const IndexExpr trip = trips_.emplace_back(counter(node.symbol, trips));
  const auto leave = llvm::make_scope_exit([&] { trips_.pop_back(); });
  fill_region(region, [&] { return body(trip, carried); });
  std::vector<Type> types;
  for (const Value result : region.results) {
    Type& type = types.emplace_back(*result);
    if (types.size() > initial.size()) type.shape.insert(type.shape.begin(), trips);
  }
  return append(std::move(node), types).result_values();
}

}  // namespace ingot
