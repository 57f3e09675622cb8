#include "frontend/stream/formulas.h"

#include <cmath>
#include <numeric>

#include "frontend/ops/array.h"

namespace ingot::frontend {
namespace {

/// A longer period is no use as a table.
constexpr int64_t kMaxPeriod = 1 << 16;

std::optional<Fraction> number_in(const Tensor& x) {
  if (x.size() == 0 || !x.is_uniform()) return std::nullopt;
  const double number = x.as_double();
  if (number == std::floor(number) && std::abs(number) < kFar) return Fraction{static_cast<int64_t>(number)};
  return fraction_of(number);
}

/// The operand's axis that a map aligns with this one of its result, unless the operand is broadcast along it.
std::optional<int> operand_axis(Value result, Value operand, int axis) {
  const int own = axis - (result->rank() - operand->rank());
  return own >= 0 && operand->shape[own] != 1 ? std::optional(own) : std::nullopt;
}

/// Whether it has only sums, and quotients and remainders by numbers.
bool is_even(const IndexExpr& expr) {
  bool even = true;
  expr.for_each_atom([&](const Atom& atom) {
    const bool divides = atom.kind == Atom::Kind::FloorDiv || atom.kind == Atom::Kind::Mod;
    even &= atom.kind == Atom::Kind::Variable || (divides && atom.right.is_constant());
  });
  return even;
}

}  // namespace

std::optional<IndexExpr> Formulas::whole(Value value, const Shape& shape) {
  const std::optional<Fraction> formula = at(value, broadcast_index(axes_of(shape), value->shape));
  return formula && formula->denominator == 1 ? std::optional(formula->numerator) : std::nullopt;
}

std::optional<Fraction> Formulas::at(Value value, const Shape& index) {
  if (!formulas_.contains(value))
    formulas_.emplace(value, constants_.is_constant(value) ? derive(value) : std::nullopt);
  const std::optional<Fraction>& own = formulas_.at(value);
  if (!own || own->numerator.complexity() > kMaxComplexity) return std::nullopt;
  return Fraction{own->numerator.substitute(ingot::bind('i', index)), own->denominator};
}

std::optional<Fraction> Formulas::derive(Value value) {
  const Node& node = *value->node;
  if (node.op == Op::Const || max_elements(value->shape) == 1) return number_in(*constants_.value_of(value));
  // Narrow types soon wrap or round.
  if (size_of(value->dtype) < 4 && value->dtype != DType::Bool) return std::nullopt;
  if (node.op == Op::Iota) return Fraction{node.indices[0]};
  if (node.op == Op::Map) return derive_map(node);
  if (node.op == Op::View && node.accesses[0].guard.empty()) return at(node.inputs[0], node.accesses[0].index);
  if (node.op != Op::Cumulate || node.scalar != ScalarOp::Add) return std::nullopt;
  const std::optional<IndexExpr> term = whole(node.inputs[0], value->shape);
  if (!term || !term->is_constant()) return std::nullopt;
  return Fraction{*term * (axes_of(value->shape)[node.axis] + 1)};
}

std::optional<Fraction> Formulas::derive_map(const Node& node) {
  const Value result = node.result();
  std::vector<Fraction> operands;
  for (const Value operand : node.inputs) {
    const std::optional<Fraction> formula = at(operand, broadcast_index(axes_of(result->shape), operand->shape));
    if (!formula) return std::nullopt;
    operands.push_back(*formula);
  }
  if (node.scalar == ScalarOp::Less) {
    const std::optional<Fraction> margin = apply_to_large_fractions(ScalarOp::Sub, operands[1], operands[0]);
    return margin ? std::optional(Fraction{clamp(margin->numerator, 0, 1)}) : std::nullopt;
  }
  std::optional<Fraction> exact = apply_to_large_fractions(node.scalar, operands.front(), operands.back());
  if (!exact || is_float(result->dtype)) return exact;
  const bool is_signed = result->dtype == DType::I32 || result->dtype == DType::I64;
  if (!is_signed) return std::nullopt;
  return exact->denominator == 1 ? *exact : Fraction{truncate(*exact)};
}

std::optional<int64_t> Formulas::period(Value value, int axis) {
  if (!periods_.contains({value, axis})) periods_.emplace(std::pair(value, axis), derive_period(value, axis));
  return periods_.at({value, axis});
}

std::optional<int64_t> Formulas::derive_period(Value value, int axis) {
  const Node* node = made_by(value, Op::Map);
  if (node == nullptr || !constants_.is_constant(value)) return std::nullopt;
  if (const std::optional<Fraction> formula = at(value, axes_of(value->shape))) {
    if (!is_even(formula->numerator)) return std::nullopt;
    const Motion motion = course_of(along(formula->numerator, axis), 0).motion;
    return motion.rise == 0 && motion.period <= kMaxPeriod ? std::optional(motion.period) : std::nullopt;
  }
  int64_t common = 1;
  for (const Value operand : node->inputs) {
    const std::optional<int> own = operand_axis(value, operand, axis);
    const std::optional<int64_t> each = own ? period(operand, *own) : 1;
    if (!each || std::lcm(common, *each) > kMaxPeriod) return std::nullopt;
    common = std::lcm(common, *each);
  }
  return common;
}

Value Formulas::head(Builder& b, Value value, int axis, int64_t count) {
  Value& known = heads_[{value, axis, count}];
  if (known != nullptr) return known;
  const Node& node = *value->node;
  const Shape shape = replaced(value->shape, axis, count);
  if (node.op == Op::Iota)
    return known = b.iota(value->dtype, shape, node.indices[0].substitute(ingot::bind('i', axes_of(shape))));
  if (node.op != Op::Map) return known = b.slice(value, axis, 0, count);
  Node shorter{static_cast<const Attributes&>(node)};
  for (const Value operand : node.inputs) {
    const std::optional<int> own = operand_axis(value, operand, axis);
    shorter.inputs.push_back(own ? head(b, operand, *own, count) : operand);
  }
  return known = b.append(std::move(shorter), {{value->dtype, shape}}).result();
}

}  // namespace ingot::frontend
