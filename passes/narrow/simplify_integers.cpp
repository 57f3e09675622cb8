#include "passes/narrow/simplify_integers.h"

#include <cmath>

#include "ir/arithmetic.h"
#include "ir/idiom.h"
#include "passes/narrow/term_bounds.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

using enum ScalarOp;
using Kind = Term::Kind;

bool is_small(DType dtype) { return is_integer(dtype) && !is_narrow(dtype) && size_of(dtype) <= 2; }

class Simplifier {
 public:
  Simplifier(Kernel& kernel, const Program& program) : kernel_(kernel), bounds_(kernel, program) {}

  int operator()(int k) {
    const Term term = kernel_.terms[k];
    if (is_map(term, Cast)) return simplify_cast(term).value_or(k);
    if (term.dtype != DType::I32) return k;
    if (is_map(term, RoundShift) && integer_at(kernel_, term.operands[1]) == 0) return term.operands[0];
    if (is_map(term, MulHigh) && integer_at(kernel_, term.operands[1]) == 1 << 30)
      return halved(term.operands[0]).value_or(k);
    const auto [base, amount] = offset_of(kernel_, k);
    return base == k ? k : plus(base, amount);
  }

 private:
  int number(double value, DType dtype = DType::I32) { return add_literal(kernel_, dtype, value); }
  int map(ScalarOp op, int a, int b) { return add_map(kernel_, op, kernel_.terms[b].dtype, {a, b}); }

  // An amount goes inside limits, where it may meet another.
  int plus(int x, int64_t amount) {
    const Term term = kernel_.terms[x];
    if (term.kind == Kind::Literal) return number(static_cast<int32_t>(term.literal.as_int() + amount));
    if (amount != 0 && (is_map(term, Min) || is_map(term, Max)) && integer_at(kernel_, term.operands[1]) &&
        has_room(term.operands[0], amount) && has_room(term.operands[1], amount)) {
      const int inner = plus(term.operands[0], amount);
      return map(term.op, inner, plus(term.operands[1], amount));
    }
    const Offset inner = offset_of(kernel_, x);
    return add_offset(kernel_, inner.base, inner.amount + amount);
  }

  bool has_room(int x, int64_t amount) {
    const Bounds now = bounds_(x);
    return Bounds{now.lo + static_cast<double>(amount), now.hi + static_cast<double>(amount)}.fits(DType::I32);
  }

  std::optional<int> halved(int x) {
    const Term shift = kernel_.terms[x];
    const int64_t count = is_map(shift, ShiftLeft) ? integer_at(kernel_, shift.operands[1]).value_or(0) : 0;
    if (count < 1 || !has_room(x, 1)) return {};
    return map(ShiftLeft, shift.operands[0], number(static_cast<double>(count - 1)));
  }

  std::optional<int> simplify_cast(const Term& cast) {
    const Term from = kernel_.terms[cast.operands[0]];
    if (from.dtype == DType::F32) return is_small(cast.dtype) ? quantized(cast.operands[0], cast.dtype) : std::nullopt;
    if (!is_small(from.dtype) && (from.dtype != DType::I32 || !is_small(cast.dtype))) return {};
    if (from.kind == Kind::Literal)
      return kernel_.add({.dtype = cast.dtype, .literal = cast_elements(from.literal, cast.dtype)});
    if (!is_map(from, Cast)) return {};
    const int source = from.operands[0];
    const DType dtype = kernel_.terms[source].dtype;
    if (!is_integer(dtype) || is_narrow(cast.dtype) || !bounds_(source).fits(from.dtype)) return {};
    return dtype == cast.dtype ? source : add_map(kernel_, Cast, cast.dtype, {source});
  }

  // ONNX rounds, adds the zero point and saturates in floats. The last two are cheaper in integers.
  std::optional<int> quantized(int x, DType dtype) {
    const Term sum = kernel_.terms[x];
    const Term rounded = is_map(sum, Add) ? kernel_.terms[sum.operands[0]] : sum;
    if (!is_map(rounded, Round) || (is_map(sum, Add) && !is_code(sum.operands[1]))) return {};
    const int zero = is_map(sum, Add) ? sum.operands[1] : number(0, DType::F32);
    const int whole = add_map(kernel_, Cast, DType::I32, {tamed(rounded.operands[0], zero)}, Idiom::Nearest);
    const Term known = kernel_.terms[zero];
    const int code = known.kind == Kind::Literal
                         ? add_offset(kernel_, whole, static_cast<int64_t>(known.literal.as_double()))
                         : map(Add, whole, add_map(kernel_, Cast, DType::I32, known.operands));
    const int raised = map(Max, code, number(static_cast<double>(limits_of(dtype).lo)));
    return add_map(kernel_, Cast, dtype, {map(Min, raised, number(static_cast<double>(limits_of(dtype).hi)))});
  }

  // Whether a float is a small whole number.
  bool is_code(int x) {
    const Term& term = kernel_.terms[x];
    if (bounds_(x).magnitude() > UINT16_MAX) return false;
    return term.kind == Kind::Literal ? std::trunc(term.literal.as_double()) == term.literal.as_double()
                                      : is_map(term, Cast) && !is_narrow(kernel_.terms[term.operands[0]].dtype);
  }

  // NaN is to become the code 0.
  int tamed(int x, int zero) {
    if (bounds_(x).magnitude() <= kLargestRounded) return x;
    const int raised = map(Max, x, number(-kLargestRounded, DType::F32));
    const int bounded = map(Min, raised, number(kLargestRounded, DType::F32));
    const int is_number = add_map(kernel_, Equal, DType::Bool, {x, x});
    return add_map(kernel_, Select, DType::F32, {is_number, bounded, add_map(kernel_, Neg, DType::F32, {zero})});
  }

  Kernel& kernel_;
  TermBounds bounds_;
};

}  // namespace

Offset offset_of(const Kernel& kernel, int term) {
  const Term& sum = kernel.terms[term];
  const bool adds = sum.dtype == DType::I32 && (is_map(sum, Add) || is_map(sum, Sub));
  const std::optional<int64_t> amount = adds ? integer_at(kernel, sum.operands[1]) : std::nullopt;
  return amount ? Offset{sum.operands[0], sum.op == Add ? *amount : -*amount} : Offset{term, 0};
}

void simplify_integers(Kernel& kernel, const Program& program) {
  if (!kernel.is_opaque()) rewrite_terms(kernel, Simplifier(kernel, program));
}

}  // namespace ingot
