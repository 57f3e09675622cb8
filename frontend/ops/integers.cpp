#include "frontend/ops/integers.h"

#include <llvm/Support/SaveAndRestore.h>

#include <limits>

#include "frontend/ops/array.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

/// Longer tensors are data, not shapes.
constexpr int64_t kMaxSymbolicElements = 1024;
/// So is the end of a longer chain, which the stack has no room for.
constexpr int kMaxDepth = 1000;
thread_local int depth = 0;

bool holds(DType dtype, Interval range) {
  const double infinity = std::numeric_limits<double>::infinity();
  const int64_t most =
      dtype == DType::U64 ? std::numeric_limits<int64_t>::max() : Tensor::scalar(dtype, infinity).as_int();
  return range.lo >= (dtype == DType::Bool ? 0 : Tensor::scalar(dtype, -infinity).as_int()) && range.hi <= most;
}

/// 1 where `margin` is at least 0, and otherwise 0.
IndexExpr decide(const IndexExpr& margin) { return clamp(margin + 1, 0, 1); }

IndexExpr choose(const IndexExpr& condition, const IndexExpr& a, const IndexExpr& b) {
  return clamp(b + condition * (a - b), std::min(a.range().lo, b.range().lo), std::max(a.range().hi, b.range().hi));
}

/// Products of these cannot overflow.
bool is_moderate(const IndexExpr& value) { return holds(DType::I32, value.range()); }

std::optional<IndexExpr> apply_to_integers(ScalarOp op, const Shape& operands) {
  const IndexExpr& a = operands.front();
  const IndexExpr& b = operands.back();
  const bool positive = a.range().lo >= 0 && b.range().lo > 0;
  switch (op) {
    case ScalarOp::Cast: return a;
    case ScalarOp::Neg: return -a;
    case ScalarOp::Abs: return max(a, -a);
    case ScalarOp::Add: return a + b;
    case ScalarOp::Sub: return a - b;
    case ScalarOp::Mul: return a * b;
    case ScalarOp::Min: return min(a, b);
    case ScalarOp::Max: return max(a, b);
    case ScalarOp::Div:
      if (b.is_constant() && b.constant() > 0) return truncate({a, b.constant()});
      return positive ? std::optional(floor_div(a, b)) : std::nullopt;
    case ScalarOp::Rem: return positive ? std::optional(mod(a, b)) : std::nullopt;
    case ScalarOp::Mod: return b.range().lo > 0 ? std::optional(mod(a, b)) : std::nullopt;
    case ScalarOp::Less: return decide(b - a - 1);
    case ScalarOp::LessEqual: return decide(b - a);
    case ScalarOp::Equal: return decide(min(a - b, b - a));
    case ScalarOp::Select:
      return is_moderate(operands[1]) && is_moderate(b) ? std::optional(choose(a, operands[1], b)) : std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<IndexExpr> apply_to_bools(ScalarOp op, const Shape& operands) {
  switch (op) {
    case ScalarOp::Not: return 1 - operands[0];
    case ScalarOp::And: return min(operands[0], operands[1]);
    case ScalarOp::Or: return max(operands[0], operands[1]);
    default: return apply_to_integers(op, operands);
  }
}

}  // namespace

std::optional<Shape> Integers::known(Value x) {
  require(!is_float(x->dtype), "expected integers, but got ", *x);
  require(!constants_.is_constant(x) || max_elements(x->shape) <= kMaxListLength, *x, " is past the limit of ",
          kMaxListLength, " elements for a list of sizes or axes");
  if (const std::optional<Tensor> tensor = constants_.value_of(x)) return to_shape(tensor->as_ints());
  if (!is_static(x->shape) || max_elements(x->shape) > kMaxSymbolicElements) return std::nullopt;
  Walk walk;
  Shape elements;
  for (int64_t position = 0; position < max_elements(x->shape); ++position) {
    const std::optional<IndexExpr> value = element(x, position, walk).value;
    if (!value) return std::nullopt;
    elements.push_back(*value);
  }
  return elements;
}

std::optional<Tensor> Integers::constant(Value x) {
  if (std::optional<Tensor> tensor = constants_.value_of(x)) return tensor;
  const std::optional<Shape> elements = is_float(x->dtype) ? std::nullopt : known(x);
  if (!elements || !is_static(*elements)) return std::nullopt;
  Tensor tensor(x->dtype, to_ints(x->shape));
  dispatch(x->dtype, [&]<class T>(T) {
    std::ranges::transform(*elements, tensor.mutable_elements<T>().begin(),
                           [](const IndexExpr& value) { return static_cast<T>(value.constant()); });
  });
  return tensor;
}

IndexExpr Integers::clamped(Value x, int64_t position, Interval range) {
  require(is_integer(x->dtype), "expected integers, but got ", *x);
  Walk walk{.makes_symbols = true};
  const Element found = element(x, position, walk);
  if (!found.value) return symbol_for(x, position, found.key, range, /*clamps=*/true);
  if (found.value->is_constant()) return std::clamp(found.value->constant(), range.lo, range.hi);
  return clamp(*found.value, range.lo, range.hi);
}

Integers::Origins Integers::origins(Values values, const Names& symbols) const {
  Origins origins;
  const auto add_symbols = [&](const Names& names) {
    for (const std::string& name : names) {
      if (!origins.symbols.insert(name).second) continue;
      if (const auto found = symbol_values_.find(name); found != symbol_values_.end()) values.push_back(found->second);
    }
  };
  const auto add_operands = [&](const Node& node) {
    values.insert(values.end(), node.inputs.begin(), node.inputs.end());
    for (const Region& region : node.regions) values.insert(values.end(), region.results.begin(), region.results.end());
    add_symbols(symbols_used(node));
    origins.is_arithmetic &= node.inputs.empty() || node.op == Op::View || node.op == Op::Concat || node.op == Op::Map;
  };
  add_symbols(symbols);
  std::set<const Node*> seen;
  while (!values.empty()) {
    const Value value = values.back();
    values.pop_back();
    if (value->node == nullptr) {
      origins.arguments.insert(value);
    } else if (seen.insert(value->node).second) {
      add_operands(*value->node);
    }
  }
  return origins;
}

Integers::Element Integers::element(Value x, int64_t position, Walk& walk) {
  if (const auto found = walk.seen.find({x, position}); found != walk.seen.end()) return found->second;
  std::optional<Element> result;
  if (const std::optional<Tensor> tensor = constants_.value_of(x)) {
    result = is_float(x->dtype) ? Element{std::nullopt, key_of(cat(x->dtype, " ", print_element(*tensor, position))),
                                          fraction_of(tensor->as_double(position))}
                                : exactly(tensor->as_int(position));
  } else if (x->node != nullptr && is_static(x->shape) && depth < kMaxDepth) {
    const llvm::SaveAndRestore deeper(depth, depth + 1);
    result = look_through(*x->node, position, walk);
  }
  if (!result) result = {std::nullopt, key_of(cat(static_cast<const void*>(x), "[", position, "]"))};
  return walk.seen[{x, position}] = *result;
}

std::optional<Integers::Element> Integers::element_at(Value x, const Shape& index, Walk& walk) {
  const IndexExpr position = flatten(index, x->shape);
  if (!position.is_constant() || !is_static(x->shape)) return std::nullopt;
  return element(x, position.constant(), walk);
}

std::optional<Integers::Element> Integers::look_through(const Node& node, int64_t position, Walk& walk) {
  Shape index = unflatten(position, node.result()->shape);
  switch (node.op) {
    case Op::Iota:
      if (!is_integer(node.result()->dtype)) return std::nullopt;
      return exactly(node.indices[0].substitute(ingot::bind('i', index)));
    case Op::View: return viewed(node, index, walk);
    case Op::Map: return mapped(node, index, walk);
    case Op::Gather: return gathered(node, index, walk);
    case Op::Reduce: return reduced(node, index, walk);
    case Op::Concat:
      for (const Value input : node.inputs) {
        const IndexExpr beyond = index[node.axis] - input->shape[node.axis];
        if (!beyond.is_constant()) break;
        if (beyond.constant() < 0) return element_at(input, index, walk);
        index[node.axis] = beyond;
      }
      return std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<Integers::Element> Integers::viewed(const Node& node, const Shape& index, Walk& walk) {
  const Access access = node.accesses[0].substitute(ingot::bind('i', index));
  for (const IndexExpr& condition : access.guard) {
    if (condition.range().lo < 0) return std::nullopt;
  }
  return element_at(node.inputs[0], access.index, walk);
}

std::optional<Integers::Element> Integers::gathered(const Node& node, const Shape& index, Walk& walk) {
  Shape subscripts;
  for (const IndexExpr& extent : node.extents) {
    const Value indices = node.inputs[1 + subscripts.size()];
    const std::optional<Element> found = element_at(indices, broadcast_index(index, indices->shape), walk);
    if (!found || !found->value || !at_most(0, *found->value) || !at_most(*found->value + 1, extent))
      return std::nullopt;
    subscripts.push_back(*found->value);
  }
  const Access access = node.accesses[0].substitute(ingot::bind('g', subscripts, ingot::bind('i', index)));
  return element_at(node.inputs[0], access.index, walk);
}

std::optional<Integers::Element> Integers::reduced(const Node& node, const Shape& index, Walk& walk) {
  const DType dtype = node.result()->dtype;
  const int64_t count = max_elements(node.extents);
  if (is_float(dtype) || !is_static(node.extents) || count > kMaxRank || !node.accesses[0].guard.empty())
    return std::nullopt;
  std::optional<IndexExpr> total;
  for (int64_t k = 0; k < count; ++k) {
    const Bindings point = ingot::bind('r', unflatten(k, node.extents), ingot::bind('i', index));
    const std::optional<Element> term = element_at(node.inputs[0], node.accesses[0].substitute(point).index, walk);
    if (!term || !term->value) return std::nullopt;
    total = total ? apply_to_integers(node.scalar, {*total, *term->value}) : term->value;
  }
  return total && holds(dtype, total->range()) ? std::optional(exactly(*total)) : std::nullopt;
}

std::optional<Integers::Element> Integers::mapped(const Node& node, const Shape& index, Walk& walk) {
  const DType dtype = node.result()->dtype;
  std::vector<Element> operands;
  Shape values;
  std::vector<Fraction> fractions;
  std::string description = cat(info(node.scalar).name, " ", dtype);
  for (const Value input : node.inputs) {
    const std::optional<Element> operand = element_at(input, broadcast_index(index, input->shape), walk);
    if (!operand) return std::nullopt;
    operands.push_back(*operand);
    if (operand->value) values.push_back(*operand->value);
    if (operand->fraction) fractions.push_back(*operand->fraction);
    description += cat(" ", operand->key);
  }

  const std::optional<IndexExpr>& first = operands.front().value;
  const std::optional<IndexExpr>& last = operands.back().value;
  if (node.scalar == ScalarOp::Select && first && first->is_constant()) return operands[first->constant() != 0 ? 1 : 2];
  if (node.scalar == ScalarOp::Cast && dtype == DType::I64 && is_integer(node.inputs[0]->dtype)) return operands[0];
  if (values.size() == operands.size() && !is_float(dtype)) {
    const auto value =
        dtype == DType::Bool ? apply_to_bools(node.scalar, values) : apply_to_integers(node.scalar, values);
    if (value && holds(dtype, value->range())) return exactly(*value);
  }
  const size_t key = key_of(description);
  if (fractions.size() == operands.size()) {
    if (dtype == DType::F32 || dtype == DType::F64) return Element{{}, key, apply_to_fractions(node.scalar, fractions)};
    if (node.scalar == ScalarOp::Cast && is_integer(dtype) && holds(dtype, truncate(fractions[0]).range())) {
      return exactly(truncate(fractions[0]));
    }
  }
  if (walk.makes_symbols && node.scalar == ScalarOp::Mod && last && last->range().lo > 0) {
    const int64_t position = flatten(index, node.result()->shape).constant();
    return exactly(symbol_for(node.result(), position, key, {0, last->range().hi - 1}, /*clamps=*/false));
  }
  return Element{std::nullopt, key};
}

IndexExpr Integers::symbol_for(Value x, int64_t position, size_t key, Interval range, bool clamps) {
  if (range.lo == range.hi) return range.lo;
  const auto found = symbols_.find({key, range.lo, range.hi});
  if (found != symbols_.end() && builder_->sees(*found->second.region)) return found->second.variable;

  Array scalar = Array(*builder_, x).view({}, {unflatten(position, x->shape)}).cast(DType::I64);
  if (clamps) scalar = clip(scalar, static_cast<double>(range.lo), static_cast<double>(range.hi));
  const IndexExpr variable = builder_->symbol(scalar.value(), range);
  symbols_.insert_or_assign({key, range.lo, range.hi}, Symbol{variable, &builder_->region()});
  symbol_values_[variable.name()] = scalar.value();
  return variable;
}

}  // namespace ingot::frontend
