// Arithmetic, logic and activations. Truth is 1 or 0, and any number but 0 is true.
#include "frontend/nnabla/function_table.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/normalize.h"

namespace ingot::frontend::nnabla {
namespace {

using enum ScalarOp;
using Unary = std::function<Array(const Array&)>;
using Binary = std::function<Array(const Array&, const Array&)>;

Array truth(const Array& x) { return ~equal(x, 0); }
Array is_infinite(const Array& x) { return equal(x.map(Abs), kInfinity); }

Function plain(const Unary& function) {
  return [=](Call& call) { return function(call[0]).cast(DType::F32); };
}

Function plain(ScalarOp op) {
  return plain([=](const Array& x) { return x.map(op); });
}

Function of_two(const Binary& function) {
  return [=](Call& call) {
    const Array a = call[0];
    return function(a, call[1]).cast(DType::F32);
  };
}

Function of_scalar(const Binary& function) {
  return [=](Call& call) {
    const Array a = call[0];
    return function(a, call.scalar(call.real("val"))).cast(DType::F32);
  };
}

Function of_all(ScalarOp op) {
  return [=](Call& call) {
    Array total = call[0];
    for (int position = 1; position < call.input_count(); ++position) total = combine(op, total, call[position]);
    return total;
  };
}

Binary by(ScalarOp op) {
  return [=](const Array& a, const Array& b) { return combine(op, a, b); };
}

Binary swapped(ScalarOp op) {
  return [=](const Array& a, const Array& b) { return combine(op, b, a); };
}

Binary logical(ScalarOp op) {
  return [=](const Array& a, const Array& b) {
    const Array first = truth(a);
    return combine(op, first, truth(b));
  };
}

Array differ(const Array& a, const Array& b) { return ~equal(a, b); }

/// What it gives for x and for -x, side by side.
Array both_signs(Call& call, const Unary& function) {
  const Array x = call[0];
  return concat({function(x), function(-x)}, call.axis());
}

Array celu(Call& call) {
  return both_signs(call, [&](const Array& x) { return elu(x, call.real("alpha")); });
}

Array prelu(Call& call) {
  const Array x = call[0], slope = call[1];
  const int axis = call.axis("base_axis");
  if (element_count(slope.shape()) == 1) return leaky_relu(x, slope.reshape({}));
  require_shape(slope, {x.size(axis)}, "the slope");
  return leaky_relu(x, slope.along(axis, x.rank()));
}

Array scaled_softplus(Call& call) {
  const double beta = call.real("beta", 1);
  require(beta > 0, "attribute 'beta' is negative");
  return softplus(call[0] * beta) / beta;
}

/// The condition lines up with the leading axes.
Array choose(Call& call) {
  const Array condition = call[0], if_true = call[1], if_false = call[2];
  return where(truth(condition).along(0, if_true.rank()), if_true, if_false);
}

Array fill_where(Call& call) {
  const Array x = call[0];
  return where(truth(call[1]), call.real("value"), x);
}

/// Only integers can take the divisor's sign.
Array modulo(Call& call) {
  const bool floors = !call.flag("fmod") && is_integer(call.stored(0).dtype());
  return of_two(by(floors ? Mod : Rem))(call)[0];
}

Array bit_shift(Call& call) {
  const Array x = call.stored(0), distance = call.stored(1).cast(x.dtype());
  const Names unsigned_types = {"u8", "u16", "u32", "u64"};
  require(unsigned_types.contains(name_of(x.dtype())), "it takes unsigned integers, not ", x.dtype());
  const Array shifted = combine(call.choice("direction", {"LEFT", "RIGHT"}) == 0 ? ShiftLeft : ShiftRight, x, distance);
  return where(less(distance, bit_width(x.dtype())), shifted, 0);
}

/// Its other inputs matter only to gradients.
Array first_input(Call& call) { return call.inputs()[0]; }

Array assign(Call& call) {
  const Array value = call[1];
  call.write(0, value);
  return value;
}

}  // namespace

Functions elementwise_functions() {
  return {
      {"Abs", plain(Abs)},
      {"ACos", plain(Acos)},
      {"ACosh", plain(Acosh)},
      {"Add2", of_two(by(Add))},
      {"AddN", of_all(Add)},
      {"AddScalar", of_scalar(by(Add))},
      {"ASin", plain(Asin)},
      {"ASinh", plain(Asinh)},
      {"Assign", assign},
      {"ATan", plain(Atan)},
      {"ATan2", of_two(angle)},
      {"ATanh", plain(Atanh)},
      {"BcAdd2", of_two(by(Add))},
      {"BitShift", bit_shift},
      {"BoolFill", fill_where},
      {"Ceil", plain(Ceil)},
      {"CELU", celu},
      {"ClipGradByNorm", first_input},
      {"ClipGradByValue", first_input},
      {"Cos", plain(Cos)},
      {"Cosh", plain(Cosh)},
      {"CReLU", [](Call& call) { return both_signs(call, relu); }},
      {"Div2", of_two(by(Div))},
      {"ELU", [](Call& call) { return elu(call[0], call.real("alpha")); }},
      {"Equal", of_two(by(Equal))},
      {"EqualScalar", of_scalar(by(Equal))},
      {"Erf", plain(Erf)},
      {"Exp", plain(Exp)},
      {"Floor", plain(Floor)},
      {"GELU", plain(gelu_by_tanh)},
      {"Greater", of_two(swapped(Less))},
      {"GreaterEqual", of_two(swapped(LessEqual))},
      {"GreaterEqualScalar", of_scalar(swapped(LessEqual))},
      {"GreaterScalar", of_scalar(swapped(Less))},
      {"HardSigmoid", plain([](const Array& x) { return hard_sigmoid(x, 0.2, 0.5); })},
      {"HardTanh", plain([](const Array& x) { return clip(x, -1, 1); })},
      {"Identity", [](Call& call) { return call.stored(0); }},
      {"IsInf", plain(is_infinite)},
      {"IsNaN", plain(is_nan)},
      {"LeakyReLU", [](Call& call) { return leaky_relu(call[0], call.real("alpha")); }},
      {"Less", of_two(by(Less))},
      {"LessEqual", of_two(by(LessEqual))},
      {"LessEqualScalar", of_scalar(by(LessEqual))},
      {"LessScalar", of_scalar(by(Less))},
      {"Log", plain(Log)},
      {"LogicalAnd", of_two(logical(And))},
      {"LogicalAndScalar", of_scalar(logical(And))},
      {"LogicalNot", plain([](const Array& x) { return equal(x, 0); })},
      {"LogicalOr", of_two(logical(Or))},
      {"LogicalOrScalar", of_scalar(logical(Or))},
      {"LogicalXor", of_two(logical(Xor))},
      {"LogicalXorScalar", of_scalar(logical(Xor))},
      {"LogSigmoid", plain([](const Array& x) { return -softplus(-x); })},
      {"LogSoftmax", [](Call& call) { return log_softmax(call[0], {call.axis()}); }},
      {"Maximum2", of_two(by(Max))},
      {"MaximumScalar", of_scalar(by(Max))},
      {"Minimum2", of_two(by(Min))},
      {"MinimumScalar", of_scalar(by(Min))},
      {"Mish", plain(mish)},
      {"Mod2", modulo},
      {"Mul2", of_two(by(Mul))},
      {"MulN", of_all(Mul)},
      {"MulScalar", of_scalar(by(Mul))},
      {"NotEqual", of_two(differ)},
      {"NotEqualScalar", of_scalar(differ)},
      {"Pow2", of_two(by(Pow))},
      {"PowScalar",
       [](Call& call) { return call.real("val") == 0.5 ? call[0].map(Sqrt) : of_scalar(by(Pow))(call)[0]; }},
      {"PReLU", prelu},
      {"RDivScalar", of_scalar(swapped(Div))},
      {"ReLU", plain(relu)},
      {"ReLU6", plain([](const Array& x) { return clip(x, 0, 6); })},
      {"ResetInf", of_scalar([](const Array& x, const Array& other) { return where(is_infinite(x), other, x); })},
      {"ResetNaN", of_scalar([](const Array& x, const Array& other) { return where(is_nan(x), other, x); })},
      {"Round", plain(round_away)},
      {"RPowScalar", of_scalar(swapped(Pow))},
      {"RSubScalar", of_scalar(swapped(Sub))},
      {"SELU", [](Call& call) { return elu(call[0], call.real("alpha")) * call.real("scale"); }},
      {"Sigmoid", plain(Sigmoid)},
      {"Sin", plain(Sin)},
      {"Sinc", plain([](const Array& x) { return where(equal(x, 0), 1, x.map(Sin) / x); })},
      {"Sinh", plain(Sinh)},
      {"Softmax", [](Call& call) { return softmax(call[0], {call.axis()}); }},
      {"SoftPlus", scaled_softplus},
      {"SoftSign", plain(softsign)},
      {"Sub2", of_two(by(Sub))},
      {"Swish", plain([](const Array& x) { return x * x.map(Sigmoid); })},
      {"Tan", plain(Tan)},
      {"Tanh", plain(Tanh)},
      {"TanhShrink", plain([](const Array& x) { return x - x.map(Tanh); })},
      {"TopKGrad", first_input},
      {"Unlink", first_input},
      {"Where", choose},
  };
}

}  // namespace ingot::frontend::nnabla
