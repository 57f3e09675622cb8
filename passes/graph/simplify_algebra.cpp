// Rewrites that keep NaN, infinities and signed zeros as they are. Only small powers may change a last bit.
#include <cmath>

#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

using enum ScalarOp;

// The one value that all of a constant's elements have.
std::optional<Tensor> uniform(Value value) {
  while (made_by(value, Op::View) && value->node->accesses[0].guard.empty()) value = value->node->inputs[0];
  const Tensor* tensor = constant_in(value);
  return tensor && tensor->is_uniform() ? std::optional(tensor->element(0)) : std::nullopt;
}

bool is(Value value, double number) { return uniform(value) == Tensor::scalar(value->dtype, number); }

// Whether `op` with this second operand gives back the first.
bool is_neutral(ScalarOp op, Value value) {
  switch (op) {
    case Add: return is(value, -0.0);
    case Sub: return is(value, 0.0);
    case Mul:
    case Div:
    case Pow: return is(value, 1);
    case Min:
    case Max: return uniform(value) == identity_of(op, value->dtype);
    default: return false;
  }
}

// Whether `wide` can represent every value of `narrow`.
bool holds(DType wide, DType narrow) {
  if (is_narrow(wide)) return false;
  if (narrow == DType::Bool) return true;
  if (wide == DType::Bool || size_of(wide) <= size_of(narrow) || (is_float(narrow) && !is_float(wide))) return false;
  const auto is_signed = [](DType dtype) { return Tensor::scalar(dtype, -1).as_double() < 0; };
  return is_signed(wide) || !is_signed(narrow);
}

Value simplify_cast(Builder& b, Value x, DType dtype) {
  if (x->dtype == dtype) return x;
  const Node* inner = made_by(x, Cast);
  if (!inner || !holds(x->dtype, inner->inputs[0]->dtype)) return nullptr;
  // Between integer types a cast wraps, but by way of a float it saturates.
  const Value source = inner->inputs[0];
  const bool saturates = is_float(x->dtype) && is_integer(source->dtype) && is_integer(dtype) && dtype != source->dtype;
  return saturates ? nullptr : b.cast(source, dtype);
}

// Square roots run in vectors, and `pow` does not.
Value power_by_roots(Builder& b, Value x, double exponent) {
  const double size = std::abs(exponent);
  if (x->dtype != DType::F32 || (size != 0.25 && size != 0.5 && size != 0.75 && exponent != 1.5)) return nullptr;
  // Unlike a root, a power takes -0 and minus infinity as it does their opposites.
  const Value infinite = b.map(Equal, {x, b.like(x, -HUGE_VAL)});
  const Value base = b.select(infinite, b.like(x, HUGE_VAL), b.add(x, b.like(x, 0)));
  Value power = b.map(Sqrt, {base});
  if (size == 0.25) power = b.map(Sqrt, {power});
  if (size == 0.75) power = b.mul(power, b.map(Sqrt, {power}));
  if (size == 1.5) power = b.mul(power, base);
  return exponent > 0 ? power : b.div(b.like(x, 1), power);
}

Value simplify_with_constant(Builder& b, ScalarOp op, Value x, double c) {
  int exponent = 0;
  if (op == Pow && c == 2) return b.mul(x, x);
  if (op == Pow && c == 3) return b.mul(b.mul(x, x), x);
  if (op == Pow) return power_by_roots(b, x, c);
  if (op == Div && is_float(x->dtype) && std::abs(std::frexp(c, &exponent)) == 0.5 && std::abs(exponent) < 120) {
    return b.mul(x, b.like(x, 1 / c));
  }
  return nullptr;
}

Value simplify(Builder& b, const Node& node) {
  const ScalarOp op = node.scalar;
  const Value x = node.inputs.front(), y = node.inputs.back();
  if (op == Cast) return simplify_cast(b, x, node.result()->dtype);
  if ((op == Neg || op == Not) && made_by(x, op)) return x->node->inputs[0];
  if (op == Select) return is(x, 1) ? node.inputs[1] : is(x, 0) ? y : nullptr;
  if (node.inputs.size() != 2) return nullptr;
  if (is_neutral(op, y)) return x;
  if ((op == Add || op == Mul || op == Min || op == Max) && is_neutral(op, x)) return y;
  const std::optional<Tensor> c = uniform(y);
  return c ? simplify_with_constant(b, op, x, c->as_double()) : nullptr;
}

}  // namespace

void simplify_algebra(Graph& graph) {
  rewrite(graph, [](Builder& b, const Node& node) -> Values {
    const Value simpler = node.op == Op::Map ? simplify(b, node) : nullptr;
    return simpler ? Values{b.broadcast(simpler, node.result()->shape)} : Values{};
  });
}

}  // namespace ingot
