// The derivatives of the scalar operations. At kinks they are PyTorch's.
#include <cmath>
#include <numbers>

#include "frontend/grad/rules.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

/// Of y = op(x).
Array slope(ScalarOp op, const Array& x, const Array& y) {
  switch (op) {
    case Abs: return where(less(x, 0), -1, where(equal(x, 0), 0, x.like(1)));
    case Sqrt: return 0.5 / y;
    case Exp: return y;
    case Expm1: return y + 1;
    case Sigmoid: return y * (1 - y);
    case Tanh: return 1 - y * y;
    case Erf: return (-(x * x)).map(Exp) * (2 * std::numbers::inv_sqrtpi);
    case Log: return 1 / x;
    case Log1p: return 1 / (x + 1);
    case Sin: return x.map(Cos);
    case Cos: return -x.map(Sin);
    case Tan: return 1 + y * y;
    case Asin: return 1 / (1 - x * x).map(Sqrt);
    case Acos: return -1 / (1 - x * x).map(Sqrt);
    case Atan: return 1 / (1 + x * x);
    case Sinh: return x.map(Cosh);
    case Cosh: return x.map(Sinh);
    case Asinh: return 1 / (x * x + 1).map(Sqrt);
    case Acosh: return 1 / (x * x - 1).map(Sqrt);
    case Atanh: return 1 / (1 - x * x);
    default: fail("`", info(op).name, "` has no gradient");
  }
}

/// It reads the result where it can, so that the operand of a ReLU need not be stored.
Array extremum_gradient(const Site& site, size_t operand) {
  const Array own = site.x(operand), other = site.x(1 - operand);
  const bool largest = site.node.scalar == Max;
  const Ties ties = site.node.ties;
  if (ties == (operand == 0 ? Ties::Last : Ties::First))
    return where(largest ? less_equal(site.y, other) : less_equal(other, site.y), 0, site.g);
  const Array won = ties == Ties::Share ? where(equal(own, other), site.g * 0.5, site.g) : site.g;
  return where(largest ? less(own, other) : less(other, own), 0, won);
}

Array power_gradient(const Site& site, size_t operand) {
  const Array base = site.x(0), exponent = site.x(1);
  if (operand == 1) return times(site.g, where(equal(base, 0) & less_equal(0, exponent), 0, site.y * base.map(Log)));
  const Tensor* known = constant_in(exponent.value());
  if (known && known->is_uniform() && known->as_double() == 2) return times(site.g, base + base);
  return times(site.g, times(exponent, combine(Pow, base, exponent - 1)));
}

}  // namespace

Array times(const Operand& a, const Operand& b) {
  const Array left = a.beside(b), right = b.beside(a);
  const Tensor* known = constant_in(right.value());
  return combine(known && known->all_finite() ? Mul : MulOrZero, left, right);
}

Array map_gradient(const Site& site, size_t operand) {
  const Array& g = site.g;
  const Array own = site.x(operand);
  switch (site.node.scalar) {
    case Add: return g;
    case Neg: return -g;
    case Sub: return operand == 0 ? g : -sum_to(g, own.shape());
    case Mul:
    case MulOrZero: return times(g, site.x(1 - operand));
    case Div: return operand == 0 ? times(g, 1 / site.x(1)) : times(sum_to(times(g, site.y), own.shape()), -1 / own);
    case Mod:
    case Rem: return operand == 0 ? g : times(g, ((site.y - site.x(0)) / own).map(Round));
    case Pow: return power_gradient(site, operand);
    case Min:
    case Max: return extremum_gradient(site, operand);
    case Select: return operand == 1 ? where(site.x(0), g, 0) : where(site.x(0), 0, g);
    case Cast: return g.cast(widened(own.dtype()));
    default: return times(g, slope(site.node.scalar, own, site.y));
  }
}

}  // namespace ingot::frontend
