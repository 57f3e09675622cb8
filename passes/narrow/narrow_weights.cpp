#include "passes/narrow/narrow_weights.h"

#include <algorithm>

#include "ir/idiom.h"
#include "passes/narrow/term_bounds.h"
#include "passes/term_edits.h"
#include "passes/term_values.h"

namespace ingot {
namespace {

using enum ScalarOp;
using Kind = Term::Kind;

constexpr int kFractionBits = 23, kExponentBias = 127;

bool is_converted(const Kernel& kernel, int term) {
  const Term& cast = kernel.terms[term];
  return is_map(cast, Cast) && cast.dtype == DType::F32 && is_integer(kernel.terms[cast.operands[0]].dtype);
}

// A scale that is the same for a whole sum is applied once, after it.
std::optional<int> scaled_after(Kernel& kernel, Term sum, const Program& program) {
  if (sum.kind != Kind::Reduce || sum.op != Add || !is_map(kernel.terms[sum.operands[0]], Mul)) return {};
  std::vector<int> factors = kernel.terms[sum.operands[0]].operands;
  for (int& factor : factors) {
    const Term weight = kernel.terms[factor];
    if (!is_map(weight, Mul) || !is_converted(kernel, weight.operands[0])) continue;
    const int scale = weight.operands[1];
    const auto follows = [&](const Axis& axis) { return kernel.terms[scale].access.uses(axis.name); };
    // A larger scale could be all that makes a product overflow.
    if (!constant_axes(kernel, {scale}, program) || std::ranges::any_of(sum.axes, follows) ||
        TermBounds(kernel, program)(scale).magnitude() > 1)
      continue;
    factor = weight.operands[0];
    sum.operands = {add_map(kernel, Mul, DType::F32, factors)};
    return add_map(kernel, Mul, DType::F32, {kernel.add(sum), scale});
  }
  return {};
}

// A field of bits needs no shift and no conversion. Under the exponent that makes its lowest bit 1, it is a float that
// is too large by a power of two, which is subtracted with the zero point. Nothing is rounded.
std::optional<int> field_in_place(Kernel& kernel, int cast, Program& program) {
  if (!is_converted(kernel, cast)) return {};
  const Term steps = kernel.terms[kernel.terms[cast].operands[0]];
  const Term field = is_map(steps, Sub) ? kernel.terms[steps.operands[0]] : steps;
  if (field.dtype != DType::I32 || !is_map(field, And) || !is_map(kernel.terms[field.operands[0]], ShiftRight))
    return {};
  const std::vector<int> shifted = kernel.terms[field.operands[0]].operands;
  const Term shift = kernel.terms[shifted[1]];
  const int64_t mask = integer_at(kernel, field.operands[1]).value_or(-1);
  TermBounds bounds(kernel, program);
  if (shift.kind != Kind::Load || !shift.access.guard.empty() || mask < 0 || mask > UINT8_MAX ||
      bounds(shifted[1]).lo < 0 || bounds(shifted[1]).hi > 8 ||
      (is_map(steps, Sub) && !bounds(steps.operands[1]).fits(DType::I16)))
    return {};
  const auto by_shift = [&](DType dtype, const std::function<int64_t(int64_t)>& bits_for) {
    const Tensor shifts = program.buffers[shift.buffer].data;
    Tensor table(dtype, shifts.shape());
    std::ranges::transform(shifts.as_ints(), table.mutable_elements<int32_t>().begin(), bits_for);
    Term load = shift;
    load.dtype = dtype;
    load.literal = Tensor(dtype, {});
    load.buffer = add_weight_buffer(table, program);
    return kernel.add(load);
  };
  const int kept = by_shift(DType::I32, [&](int64_t count) { return mask << count; });
  const int power =
      by_shift(DType::F32, [](int64_t count) { return (kExponentBias + kFractionBits - count) << kFractionBits; });
  const int raised = add_map(kernel, And, DType::F32, {shifted[0], kept, power}, Idiom::FieldUnder);
  const int zero = is_map(steps, Sub) ? add_map(kernel, Add, DType::F32,
                                                {power, add_map(kernel, Cast, DType::F32, {steps.operands[1]})})
                                      : power;
  return add_map(kernel, Sub, DType::F32, {raised, zero});
}

}  // namespace

void simplify_narrow_weights(Kernel& kernel, Program& program) {
  const auto is_narrow_weight = [&](const Term& term) { return loads_weights(term, program) && is_byte(term.dtype); };
  if (!kernel.contracts() || std::ranges::none_of(kernel.terms, is_narrow_weight)) return;
  rewrite_terms(kernel, [&](int k) { return scaled_after(kernel, kernel.terms[k], program).value_or(k); });
  rewrite_terms(kernel, [&](int k) { return field_in_place(kernel, k, program).value_or(k); });
}

}  // namespace ingot
