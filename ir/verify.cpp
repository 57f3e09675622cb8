#include "ir/verify.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <unordered_set>

#include "ir/builder.h"
#include "ir/limits.h"
#include "ir/port_index.h"

namespace ingot {
namespace {

void check_type(const Type& type) {
  check_size(type);
  for (const IndexExpr& size : type.shape) {
    require(size.complexity() <= 4 * kMaxComplexity, "a size's formula is past the limit of ", 4 * kMaxComplexity,
            " operations, which too low a bound in --dim can cause");
  }
}

void check_counts(const Node& node, size_t inputs, size_t accesses, size_t results = 1) {
  require(node.inputs.size() == inputs && node.accesses.size() == accesses && node.results.size() == results, "`",
          name_of(node.op), "` takes ", inputs, " operands and gives ", results, " results");
}

void check_dtype(Value value, DType dtype) { require(value->dtype == dtype, *value, " should be of type ", dtype); }

void check_condition(Value value) {
  require(value->dtype == DType::Bool && element_count(value->shape) == 1, "a condition is one bool, not ", *value);
}

void check_broadcasts(Value value, const Shape& shape) {
  require(broadcast_shapes(value->shape, shape) == shape, *value, " does not broadcast to [", join(shape), "]");
}

// Bisects the variables' ranges, for a limited number of steps, in search of a point that is read out of bounds.
bool escapes(const IndexExpr& position, int64_t size, const Access& access, Ranges box, int& steps) {
  const Interval range = position.range(box);
  if ((range.lo >= 0 && range.hi < size) || --steps < 0) return false;
  if (std::ranges::any_of(access.guard, [&](const IndexExpr& e) { return e.range(box).hi < 0; })) return false;
  const auto widest = std::ranges::max_element(box, {}, [](const auto& e) { return e.second.hi - e.second.lo; });
  if (widest == box.end() || widest->second.lo == widest->second.hi) return true;
  const Interval whole = widest->second;
  const int64_t middle = whole.lo + (whole.hi - whole.lo) / 2;
  widest->second.hi = middle;
  if (escapes(position, size, access, box, steps)) return true;
  widest->second = {middle + 1, whole.hi};
  return escapes(position, size, access, box, steps);
}

void check_bounds(Value operand, const Access& access) {
  Ranges box;
  const auto add_to_box = [&](const Atom& atom) {
    if (atom.kind == Atom::Kind::Variable) box[atom.name] = atom.range;
  };
  for (int axis = 0; axis < operand->rank(); ++axis) {
    Access needed{{}, access.guard};
    needed.keep_within(access.index[axis], operand->shape[axis]);
    if (needed.guard.size() == access.guard.size()) continue;
    box.clear();
    for (const IndexExpr& condition : needed.guard) condition.for_each_atom(add_to_box);
    // A symbol's range says too little about how it is tied to other symbols.
    if (std::ranges::any_of(box, [](const auto& entry) { return is_symbol(entry.first); })) continue;
    int steps = 2000;
    require(!escapes(access.index[axis], operand->shape[axis].constant(), access, box, steps), "index ",
            access.index[axis], " leaves axis ", axis, " of ", *operand);
  }
}

void check_accesses(const Node& node, const Shape& domain) {
  const bool certainly_reads =
      is_static(domain) && is_static(node.extents) && max_elements(domain) > 0 && max_elements(node.extents) > 0;
  for (size_t k = 0; k < node.accesses.size(); ++k) {
    const Value operand = node.inputs[k];
    check_dtype(operand, node.result()->dtype);
    require(std::ssize(node.accesses[k].index) == operand->rank(), *operand, " needs ", operand->rank(), " indices");
    if (certainly_reads && is_static(operand->shape)) check_bounds(operand, node.accesses[k]);
  }
}

void check_concat(const Node& node) {
  require(node.results.size() == 1 && node.axis >= 0 && node.axis < node.result()->rank(), "concat has a bad axis");
  IndexExpr total;
  for (const Value part : node.inputs) {
    Type expected = *node.result();
    if (part->rank() == expected.rank()) expected.shape[node.axis] = part->shape[node.axis];
    require(expected == *part, "cannot join ", *part, " into ", *node.result(), " along axis ", node.axis);
    total = total + part->shape[node.axis];
  }
  require(total == node.result()->shape[node.axis], "the parts of ", *node.result(), " add up to ", total);
}

void check_map(const Node& node) {
  const ScalarInfo& op = info(node.scalar);
  check_counts(node, op.operands, 0);
  const DType dtype = node.inputs.back()->dtype;
  require(accepts(node.scalar, dtype) && node.scalar != ScalarOp::Replace, "`", op.name, "` does not take ", dtype);
  Shape shape;
  for (size_t k = 0; k < node.inputs.size(); ++k) {
    check_dtype(node.inputs[k], node.scalar == ScalarOp::Select && k == 0 ? DType::Bool : dtype);
    shape = broadcast_shapes(shape, node.inputs[k]->shape);
  }
  require(shape == node.result()->shape, "`", op.name, "` gives the shape [", join(shape), "]");
  const DType result = node.result()->dtype;
  if (node.scalar == ScalarOp::BitCast) {
    require(size_of(result) == size_of(dtype) && result != DType::Bool && (is_float(result) || !is_narrow(result)),
            "the bits of ", dtype, " cannot be read as ", result);
  } else if (node.scalar != ScalarOp::Cast) {
    check_dtype(node.result(), op.gives_bool ? DType::Bool : dtype);
  }
}

void check_indexed(const Node& node) {
  const size_t first = node.op == Op::Scatter ? 2 : 1;
  check_counts(node, first + node.extents.size(), 1);
  for (const IndexExpr& extent : node.extents) check_type({DType::F32, {extent}});
  const Value domain = node.op == Op::Scatter ? node.inputs[1] : node.result();
  check_dtype(domain, node.result()->dtype);
  check_accesses(node, domain->shape);
  require(node.accesses[0].guard.empty(), "`", name_of(node.op), "` takes no guard");
  for (size_t k = first; k < node.inputs.size(); ++k) {
    require(is_integer(node.inputs[k]->dtype), "indices must be integers, not ", *node.inputs[k]);
    check_broadcasts(node.inputs[k], domain->shape);
  }
  if (node.op == Op::Gather) return;
  require(Type(*node.result()) == *node.inputs[0], "a scatter keeps its operand's type");
  if (node.scalar != ScalarOp::Replace) identity_of(node.scalar, domain->dtype);
  require(accepts(node.scalar, domain->dtype), "`", info(node.scalar).name, "` does not take ", domain->dtype);
}

void check_cumulate(const Node& node) {
  check_counts(node, 1, 0);
  const Value x = node.inputs[0];
  require(Type(*x) == *node.result() && node.axis >= 0 && node.axis < x->rank(), "cannot cumulate ", *x, " along ",
          node.axis);
  identity_of(node.scalar, x->dtype);
  require(accepts(node.scalar, x->dtype), "`", info(node.scalar).name, "` does not take ", x->dtype);
}

void check_sort(const Node& node) {
  check_counts(node, 1, 0);
  const Value x = node.inputs[0], order = node.result();
  require(node.scalar == ScalarOp::Min || node.scalar == ScalarOp::Max, "a sort puts `min` or `max` first");
  require(order->dtype == DType::I64 && !is_narrow(x->dtype) && x->rank() > 0 && x->rank() == order->rank() &&
              std::equal(x->shape.begin(), x->shape.end() - 1, order->shape.begin()) &&
              !at_most(x->shape.back() + 1, order->shape.back()),
          "sorting ", *x, " cannot give ", *order);
}

void check_extern(const Node& node) {
  require(node.callee && node.accesses.empty() && !node.results.empty(), "`extern` takes a function and gives results");
}

void check_branch(const Node& node) {
  require(node.inputs.size() == 1 && node.regions.size() == 2, "`if` takes a condition and two regions");
  check_condition(node.inputs[0]);
  for (const Region& region : node.regions) {
    require(region.arguments.empty() && region.results.size() == node.results.size(),
            "the branches give different numbers of results");
    for (size_t k = 0; k < node.results.size(); ++k) {
      require(Type(*region.results[k]) == *node.result(k), "the branches give different types: ", *node.result(k),
              " and ", *region.results[k]);
    }
  }
}

void check_loop(const Node& node) {
  require(node.regions.size() == 1 && node.extents.size() == 1, "`loop` takes a trip count and a region");
  const Region& body = node.regions[0];
  const size_t carried = node.inputs.size();
  require(body.arguments.size() == carried && body.results.size() == node.results.size() &&
              carried <= node.results.size() && carried >= (node.conditional ? 1 : 0),
          "a loop's operands, arguments and results do not match up");
  if (node.conditional) check_condition(node.inputs[0]);
  for (size_t k = 0; k < node.results.size(); ++k) {
    Type type = *body.results[k];
    if (k >= carried) type.shape.insert(type.shape.begin(), node.extents[0]);
    require(k >= carried || (type == *node.inputs[k] && type == *body.arguments[k]), "carried value ", k,
            " changes its type to ", type);
    require(type == *node.result(k), "result ", k, " of the loop is ", type);
  }
  require(!symbols_used(node).contains(node.symbol), "a loop's result changes size from trip to trip");
}

struct Scope {
  llvm::DenseSet<Value> values;
  Names symbols;
};

void check_defined(const Values& values, const Scope& scope) {
  for (const Value value : values) require(scope.values.contains(value), "a value is used where it is not defined");
}

// The scope is left as it was.
void check_region(const Region& region, Scope& scope) {
  for (const auto& argument : region.arguments) {
    check_type(*argument);
    scope.values.insert(argument.get());
  }
  for (const auto& node : region.nodes) {
    verify(*node);
    check_defined(node->inputs, scope);
    for (const std::string& name : symbols_used(*node)) {
      require(scope.symbols.contains(name), name, " is used where it is not defined");
    }
    if (!node->symbol.empty()) require(scope.symbols.insert(node->symbol).second, node->symbol, " is defined twice");
    for (const Region& inner : node->regions) check_region(inner, scope);
    if (node->op == Op::Loop) scope.symbols.erase(node->symbol);
    for (const auto& result : node->results) scope.values.insert(result.get());
  }
  check_defined(region.results, scope);
  for (const auto& argument : region.arguments) scope.values.erase(argument.get());
  for (const auto& node : region.nodes) {
    scope.symbols.erase(node->symbol);
    for (const auto& result : node->results) scope.values.erase(result.get());
  }
}

void check_labels(const Labels& labels, Value output) {
  const int64_t count = std::ssize(labels.names);
  const bool fits = labels.of_columns ? output->rank() > 0 && output->shape.back() == count : is_integer(output->dtype);
  require(count > 0 && fits, count, " labels do not fit the output ", *output);
}

// Only a cache's length may be left to run time.
void check_sizes_of_state(const Graph& graph, const State& state, const Shape& before, const Shape& after) {
  for (size_t axis = 0; axis < std::min(before.size(), after.size()); ++axis) {
    const auto size = std::ranges::find(graph.sizes, before[axis], &Size::variable);
    if (size == graph.sizes.end() || before[axis] != after[axis]) continue;
    fail("the state '", state.input, "' cannot keep the run-time size '", size->name, "'; fix it with --dim ",
         size->name, "=N, and keep one state for each stream");
  }
}

void check_states(const Graph& graph) {
  if (graph.states.empty()) return;
  const PortIndex ports(graph);
  Names inputs, outputs;
  for (const State& state : graph.states) {
    const Value before = ports.input(state.input), after = ports.output(state.output);
    require(inputs.insert(state.input).second, "the input '", state.input, "' is in two pairs of state");
    require(outputs.insert(state.output).second, "the output '", state.output, "' is in two pairs of state");
    require(state.start.dtype() == before->dtype &&
                broadcast_shapes(state.start.type().shape, before->shape) == before->shape,
            "the state '", state.input, "' is ", *before, " and cannot start as ", state.start.type());
    check_sizes_of_state(graph, state, before->shape, after->shape);
    const bool same = is_static(before->shape) && Type(*before) == *after;
    require(
        same || cache_axis(*before, *after), "the state '", state.input, "' is ", *before, ", but its next value '",
        state.output, "'",
        after->node && !after->node->sources.empty() ? cat(", from the node '", after->node->sources.back(), "',") : "",
        " is ", *after,
        "; they need the same type and fixed shape, unless the output extends the input along one axis that --dim "
        "NAME=0..N bounds");
  }
}

}  // namespace

std::optional<int> cache_axis(const Type& before, const Type& after) {
  if (before.dtype != after.dtype || before.rank() != after.rank()) return {};
  std::optional<int> found;
  for (int axis = 0; axis < before.rank(); ++axis) {
    const IndexExpr& length = before.shape[axis];
    if (length.is_constant() && length == after.shape[axis]) continue;
    if (found || !length.is_variable() || length.range().lo != 0 || length == after.shape[axis]) return {};
    found = axis;
  }
  return found;
}

void verify(const Node& node) {
  for (const auto& result : node.results) check_type(*result);
  switch (node.op) {
    case Op::Const:
      check_counts(node, 0, 0);
      return require(node.tensor.type() == *node.result(), "the constant is ", node.tensor.type());
    case Op::Iota: return check_counts(node, 0, 0);
    case Op::Symbol:
      check_counts(node, 1, 0, 0);
      require(node.range.lo <= node.range.hi, node.symbol, " has an empty range");
      return require(is_integer(node.inputs[0]->dtype) && element_count(node.inputs[0]->shape) == 1,
                     "a size or shift is one integer, not ", *node.inputs[0]);
    case Op::View:
      check_counts(node, 1, 1);
      require(node.tensor.dtype() == node.result()->dtype, "the fill should be of type ", node.result()->dtype);
      return check_accesses(node, node.result()->shape);
    case Op::Roll:
      check_counts(node, 1, 0);
      return require(Type(*node.result()) == *node.inputs[0] && std::ssize(node.indices) == node.result()->rank(),
                     "a roll keeps its operand's type and has one shift per axis");
    case Op::Concat: return check_concat(node);
    case Op::Map: return check_map(node);
    case Op::Reduce:
    case Op::Contract:
      check_counts(node, node.op == Op::Reduce ? 1 : 2, node.inputs.size());
      check_type({DType::F32, node.extents});
      identity_of(node.scalar, node.result()->dtype);
      require(accepts(node.scalar, node.result()->dtype), "`", info(node.scalar).name, "` does not take ",
              node.result()->dtype);
      return check_accesses(node, node.result()->shape);
    case Op::Gather:
    case Op::Scatter: return check_indexed(node);
    case Op::Cumulate: return check_cumulate(node);
    case Op::Sort: return check_sort(node);
    case Op::Extern: return check_extern(node);
    case Op::If: return check_branch(node);
    case Op::Loop: return check_loop(node);
  }
}

void verify(const Graph& graph) {
  require(
      graph.input_names.size() == graph.body.arguments.size() && graph.output_names.size() == graph.body.results.size(),
      "every input and output needs a name");
  Scope scope;
  for (const Size& size : graph.sizes) {
    require(size.range.lo >= 0 && size.range.lo < size.range.hi, "the size '", size.name,
            "' needs a range such as 1..64");
    require(scope.symbols.insert(size.symbol).second, size.symbol, " is defined twice");
  }
  check_region(graph.body, scope);
  check_states(graph);
  for (size_t k = 0; k < graph.output_names.size(); ++k) {
    const auto labels = graph.labels.find(graph.output_names[k]);
    if (labels != graph.labels.end()) check_labels(labels->second, graph.body.results[k]);
  }
}

}  // namespace ingot
