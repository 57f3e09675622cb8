#include "ir/evaluate.h"

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "ir/arithmetic.h"
#include "ir/extern.h"
#include "ir/limits.h"
#include "ir/observe.h"
#include "ir/walk.h"

namespace ingot {
namespace {

using Tensors = std::vector<Tensor>;

void check_position(int64_t position, const Tensor& x) {
  require(position >= 0 && position < x.size(), "an index is out of range for ", x.type());
}

Tensor broadcast(const Tensor& x, const Ints& shape) {
  return evaluate_view(x, shape, {broadcast_index(axes_of(to_shape(shape)), x.type().shape)}, x);
}

// x[access] over the chosen result axes and then the reduced ones.
Tensor spread(const Tensor& x, const Access& access, const Ints& shape, const Ints& chosen, const Ints& extents,
              const Tensor& fill) {
  Ints domain;
  for (const int64_t axis : chosen) domain.push_back(shape[axis]);
  domain = joined({domain, extents});
  const Shape axes = axes_of(to_shape(domain));
  Bindings bindings = bind('r', Shape(axes.end() - std::ssize(extents), axes.end()));
  for (size_t k = 0; k < chosen.size(); ++k) bindings[cat('i', chosen[k])] = axes[k];
  return evaluate_view(x, domain, access.substitute(bindings), fill);
}

Tensor contract(const Tensors& in, const std::vector<Access>& accesses, const Ints& shape, const Ints& extents) {
  Ints batch, rows, columns;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const std::string name = cat('i', axis);
    (!accesses[1].uses(name) ? rows : accesses[0].uses(name) ? batch : columns).push_back(axis);
  }
  const auto count = [&](const Ints& axes) {
    int64_t product = 1;
    for (const int64_t axis : axes) product *= shape[axis];
    return product;
  };
  const auto matrices = [&](int operand, const Ints& own) {
    return spread(in[operand], accesses[operand], shape, joined({batch, own}), extents, Tensor(in[0].dtype(), {}))
        .reshaped({count(batch), count(own), max_elements(to_shape(extents))});
  };
  const Shape axes = axes_of(to_shape(shape));
  Ints product_shape;
  Access back;
  for (const int64_t axis : joined({batch, rows, columns})) {
    product_shape.push_back(shape[axis]);
    back.index.push_back(axes[axis]);
  }
  const Tensor product = multiply_matrices(matrices(0, rows), matrices(1, columns));
  return evaluate_view(product.reshaped(product_shape), shape, back, product);
}

// Where in x a gather or scatter lands, for each point of `domain`.
Ints positions(const Tensor& x, const Access& access, const Ints& domain, const Ints& extents,
               std::span<const Tensor> indices) {
  const CompiledIndex address(flatten(access.index, x.type().shape),
                              slot_names('g', extents.size(), slot_names('i', domain.size())));
  std::vector<Ints> subscripts;
  for (const Tensor& index : indices) subscripts.push_back(broadcast(index, domain).as_ints());
  Ints found;
  for_each_point(domain, extents.size(), [&](Ints& point) {
    for (size_t k = 0; k < extents.size(); ++k) {
      const int64_t subscript = point[domain.size() + k] = subscripts[k][found.size()];
      require(subscript >= 0 && subscript < extents[k], "index ", subscript, " is out of range for size ", extents[k]);
    }
    check_position(found.emplace_back(address(point.data())), x);
  });
  return found;
}

Tensor gather(const Tensor& x, const Ints& shape, const Ints& from) {
  Tensor out(x.dtype(), shape);
  const int64_t size = size_of(x.dtype());
  for (int64_t k = 0; k < out.size(); ++k) std::memcpy(out.mutable_data() + k * size, x.data() + from[k] * size, size);
  return out;
}

Tensor concat(const Tensors& parts, int axis, DType dtype, const Ints& shape) {
  Tensor out(dtype, shape);
  char* next = out.mutable_data();
  const int64_t rows = max_elements({shape.begin(), shape.begin() + axis});
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor& part : parts) {
      const size_t bytes = part.bytes().size() / rows;
      next = std::copy_n(part.data() + row * bytes, bytes, next);
    }
  }
  return out;
}

Tensor iota(const IndexExpr& value, const Ints& shape) {
  Tensor out(DType::I64, shape);
  const CompiledIndex element(value, slot_names('i', shape.size()));
  auto next = out.mutable_elements<int64_t>().begin();
  for_each_point(shape, 0, [&](const Ints& point) { *next++ = element(point.data()); });
  return out;
}

class Evaluator {
 public:
  explicit Evaluator(std::unordered_map<Value, Tensor>& values, Bindings sizes = {}, ValueObserver observer = {})
      : values_(values), symbols_(std::move(sizes)), observer_(std::move(observer)) {}

  Tensors run(const Region& region, const Tensors& arguments) {
    for (size_t k = 0; k < arguments.size(); ++k) keep(region.arguments[k].get(), arguments[k]);
    for (const auto& node : region.nodes) run(*node);
    return look_up(region.results);
  }

  void run(const Node& node) {
    if (node.op == Op::Extern) fail(node.callee->function, " is C++, which runs only in emitted code");
    const Tensors in = look_up(node.inputs);
    if (node.op == Op::Symbol) return define(node, in[0].as_int());
    const Tensors out = node.op == Op::If     ? run(node.regions[in[0].as_int() != 0 ? 0 : 1], {})
                        : node.op == Op::Loop ? loop(node, in)
                                              : Tensors{compute(node, in)};
    for (size_t k = 0; k < out.size(); ++k) keep(node.result(k), out[k]);
  }

  void keep(Value value, const Tensor& tensor) {
    Tensor& kept = values_[value] = tensor;
    if (observer_) observer_(value, kept, symbols_);
  }

 private:
  Tensors look_up(const Values& values) const {
    Tensors tensors;
    for (const Value value : values) tensors.push_back(values_.at(value));
    return tensors;
  }

  Ints sizes(const Shape& shape) const { return to_ints(Access{shape}.substitute(symbols_).index); }

  void define(const Node& node, int64_t value) {
    require(value >= node.range.lo && value <= node.range.hi, "size ", value, " is out of range");
    symbols_[node.symbol] = value;
  }

  Tensors loop(const Node& node, Tensors results) {
    const size_t carried = results.size();
    for (size_t k = carried; k < node.results.size(); ++k) {
      results.emplace_back(node.result(k)->dtype, sizes(node.result(k)->shape));
    }
    const int64_t trips = sizes(node.extents)[0];
    for (int64_t trip = 0; trip < trips && (!node.conditional || results[0].as_int() != 0); ++trip) {
      symbols_[node.symbol] = trip;
      const Tensors next = run(node.regions[0], {results.begin(), results.begin() + std::ptrdiff_t(carried)});
      std::copy_n(next.begin(), carried, results.begin());
      for (size_t k = carried; k < next.size(); ++k) {
        std::ranges::copy(next[k].bytes(), results[k].mutable_data() + trip * std::ssize(next[k].bytes()));
      }
    }
    return results;
  }

  Tensor compute(const Node& node, Tensors in) const {
    const DType dtype = node.result()->dtype;
    const Ints shape = sizes(node.result()->shape), extents = sizes(node.extents);
    if (max_elements(to_shape(shape)) == 0) return {dtype, shape};
    std::vector<Access> accesses = node.op == Op::Roll ? std::vector{*view_access(node)} : node.accesses;
    for (Access& access : accesses) access = access.substitute(symbols_);
    switch (node.op) {
      case Op::Iota: return cast_elements(iota(node.indices[0].substitute(symbols_), shape), dtype);
      case Op::View:
      case Op::Roll: return evaluate_view(in[0], shape, accesses[0], node.tensor);
      case Op::Concat: return concat(in, node.axis, dtype, shape);
      case Op::Map:
        for (Tensor& operand : in) operand = broadcast(operand, shape);
        return map_elements(node.scalar, dtype, in);
      case Op::Reduce: {
        const Ints all = iota(counter("i0", std::ssize(shape)), {std::ssize(shape)}).as_ints();
        return reduce_runs(node.scalar,
                           spread(in[0], accesses[0], shape, all, extents, identity_of(node.scalar, dtype)), shape);
      }
      case Op::Contract: return contract(in, accesses, shape, extents);
      case Op::Gather:
        return gather(in[0], shape, positions(in[0], accesses[0], shape, extents, std::span(in).subspan(1)));
      case Op::Scatter:
        return combine_at(node.scalar, in[0], in[1],
                          positions(in[0], accesses[0], in[1].shape(), extents, std::span(in).subspan(2)));
      case Op::Cumulate: return cumulate_along(node.scalar, in[0], node.axis);
      case Op::Sort: return sort_rows(node.scalar, in[0], shape);
      default: return node.tensor;
    }
  }

  std::unordered_map<Value, Tensor>& values_;
  Bindings symbols_;
  ValueObserver observer_;
};

template <class T>
void copy_view(const Tensor& x, const Access& access, const Tensor& fill, Tensor& out) {
  const std::vector<std::string> slots = slot_names('i', out.shape().size());
  const IndexExpr position = flatten(access.index, x.type().shape);
  const CompiledIndex address(position, slots);
  std::vector<CompiledIndex> guard;
  for (const IndexExpr& condition : access.guard) guard.emplace_back(condition, slots);

  // Where the last axis has a plain stride, one address serves a whole row.
  Ints rows = out.shape();
  const std::optional<int64_t> stride = rows.empty() || !guard.empty() ? std::nullopt : position.stride(slots.back());
  const int64_t length = stride ? std::exchange(rows.back(), 1) : 1, step = stride.value_or(0);
  const T* from = x.elements<T>().data();
  T* next = out.mutable_elements<T>().data();
  for_each_point(rows, 0, [&](const Ints& point) {
    if (std::ranges::any_of(guard, [&](const CompiledIndex& condition) { return condition(point.data()) < 0; })) {
      *next++ = fill.elements<T>()[0];
      return;
    }
    const int64_t first = address(point.data());
    check_position(first, x);
    check_position(step == 1 ? first + length - 1 : (first + IndexExpr(length - 1) * step).constant(), x);
    for (int64_t k = 0; k < length; ++k) *next++ = from[first + k * step];
  });
}

/// `last` and all that it is computed from, each after its operands, but for those that are done.
Values operands_first(Value last, const std::function<bool(Value)>& is_done) {
  Values order;
  std::unordered_set<Value> seen;
  std::vector<std::pair<Value, size_t>> path;  // With how many of each one's operands are seen to.
  const auto visit = [&](Value x) {
    if (!is_done(x) && seen.insert(x).second) path.emplace_back(x, 0);
  };
  for (visit(last); !path.empty();) {
    const auto [x, next] = path.back();
    if (next < x->node->inputs.size()) {
      visit(x->node->inputs[path.back().second++]);
    } else {
      order.push_back(x);
      path.pop_back();
    }
  }
  return order;
}

/// The elements that computing a node takes, beyond those of the stored constants that it reads.
int64_t folding_steps(const Node& node) {
  constexpr int64_t kProductsPerStep = 256;  // They take little time and no memory.
  if (node.op == Op::Const) return 0;
  const Shape& shape = node.result()->shape;
  int64_t steps = max_elements(node.op == Op::Reduce ? joined({shape, node.extents}) : shape);
  if (node.op == Op::Contract) {
    steps = std::max(steps, max_elements(joined({shape, node.extents})) / kProductsPerStep);
    Shape left = node.extents, right = node.extents;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const bool in_right = node.accesses[1].uses(cat('i', axis));
      if (in_right) right.push_back(shape[axis]);
      if (!in_right || node.accesses[0].uses(cat('i', axis))) left.push_back(shape[axis]);
    }
    steps = std::max({steps, max_elements(left), max_elements(right)});
  }
  for (const Value input : node.inputs) {
    if (constant_in(input)) steps -= std::min(steps, max_elements(input->shape));
  }
  return steps;
}

}  // namespace

Tensor evaluate_view(const Tensor& x, const Ints& shape, const Access& access, const Tensor& fill) {
  const Shape sizes = to_shape(shape);
  if (max_elements(sizes) == x.size() && access.guard.empty() &&
      flatten(access.index, x.type().shape) == flatten(axes_of(sizes), sizes)) {
    return x.reshaped(shape);
  }
  Tensor out(x.dtype(), shape);
  if (out.size() > 0) dispatch(x.dtype(), [&]<class T>(T) { copy_view<T>(x, access, fill, out); });
  return out;
}

std::vector<Tensor> evaluate(const Graph& graph, const std::vector<Tensor>& inputs) {
  return evaluate_observed(graph, inputs, nullptr);
}

std::vector<Tensor> evaluate_observed(const Graph& graph, const std::vector<Tensor>& inputs,
                                      const ValueObserver& observer) {
  std::vector<Type> declared, given;
  for (const auto& argument : graph.body.arguments) declared.push_back(*argument);
  for (const Tensor& input : inputs) given.push_back(input.type());
  std::unordered_map<Value, Tensor> values;
  return Evaluator(values, bind_sizes(graph.sizes, declared, given), observer).run(graph.body, inputs);
}

// A chain may be longer than the stack has room for, so neither of these recurses.
bool Constants::is_constant(Value value) {
  if (const auto known = constant_.find(value); known != constant_.end()) return known->second;
  std::vector<std::pair<Value, size_t>> path = {{value, 0}};  // With how many of each one's operands are constant.
  while (!path.empty()) {
    const auto [x, next] = path.back();
    const Node* node = x->node;
    const bool may_be =
        next > 0 || (node && node->op != Op::Extern && node->regions.empty() && symbols_used(*node).empty());
    const bool goes_on = may_be && next < node->inputs.size();
    const auto operand = goes_on ? constant_.find(node->inputs[next]) : constant_.end();
    if (goes_on && operand == constant_.end()) {
      path.emplace_back(node->inputs[next], 0);
    } else if (goes_on && operand->second) {
      ++path.back().second;
    } else {
      constant_[x] = may_be && !goes_on;
      path.pop_back();
    }
  }
  return constant_.at(value);
}

std::optional<Tensor> Constants::value_of(Value value) {
  if (!is_constant(value)) return std::nullopt;
  const Values needed = operands_first(value, [&](Value x) { return values_.contains(x); });
  IndexExpr steps;
  for (const Value x : needed) steps = steps + folding_steps(*x->node);
  Budget::spend(Budget::FoldingSteps, steps.constant());
  for (const Value x : needed) Evaluator(values_).run(*x->node);
  return values_.at(value);
}

std::optional<Tensor> Constants::affordable_value_of(Value value) {
  try {
    return value_of(value);
  } catch (const PastLimit&) {
    return std::nullopt;
  }
}

}  // namespace ingot
