#include "passes/widening.h"

#include "ir/arithmetic.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

bool is_step(const Kernel& kernel, const Term& term) {
  if (term.kind != Kind::Map || (!is_integer(term.dtype) && term.dtype != DType::F32)) return false;
  const Term& last = kernel.terms[term.operands.back()];
  if (term.op == (is_integer(term.dtype) ? ScalarOp::Sub : ScalarOp::Mul)) return last.kind == Kind::Literal;
  return term.op == ScalarOp::Cast && is_integer(last.dtype) &&
         (is_float(term.dtype) || size_of(last.dtype) < size_of(term.dtype));
}

/// The term that these steps start from, and the value that it must have for them to end in `fill`.
std::pair<const Term*, std::optional<Tensor>> undo_steps(const Kernel& kernel, int last, Tensor fill) {
  const Term* term = &kernel.terms[last];
  for (; is_step(kernel, *term); term = &kernel.terms[term->operands[0]]) {
    const Term& operand = kernel.terms[term->operands.back()];
    const bool casts = term->op == ScalarOp::Cast;
    const Tensor before = casts ? cast_elements(fill, operand.dtype)
                          : term->op == ScalarOp::Sub
                              ? map_elements(ScalarOp::Add, term->dtype, {fill, operand.literal})
                              : fill;
    const Tensor after =
        casts ? cast_elements(before, term->dtype) : map_elements(term->op, term->dtype, {before, operand.literal});
    if (after != fill) return {term, std::nullopt};
    fill = before;
  }
  return {term, fill};
}

}  // namespace

std::optional<Widened> widened(const Kernel& kernel, int term) {
  const Term& last = kernel.terms[term];
  const bool shifts = is_map(last, ScalarOp::Sub);
  const Term& cast = shifts ? kernel.terms[last.operands[0]] : last;
  if (!is_map(cast, ScalarOp::Cast)) return {};
  const Term& load = kernel.terms[cast.operands[0]];
  if (load.kind != Kind::Load || !load.operands.empty()) return {};
  return Widened{cast.operands[0], shifts ? last.operands[1] : -1};
}

std::pair<std::optional<Widened>, std::optional<Widened>> widened_factors(const Kernel& kernel, int sums,
                                                                          const Program& program) {
  const std::vector<int>& factors = kernel.terms[kernel.terms[sums].operands[0]].operands;
  const std::optional<Widened> left = widened(kernel, factors[0]), right = widened(kernel, factors[1]);
  return left && loads_weights(kernel.terms[left->load], program) ? std::pair(right, left) : std::pair(left, right);
}

const Term* shifted_load(const Kernel& kernel) {
  const Term& step = kernel.terms[kernel.store().operands[0]];
  if (!is_step(kernel, step)) return nullptr;
  const Term& load = kernel.terms[step.operands[0]];
  return load.kind == Kind::Load && load.operands.empty() && load.access.guard.empty() ? &load : nullptr;
}

const Term* load_less_one_number(const Kernel& kernel) {
  const Term& step = kernel.terms[kernel.store().operands[0]];
  if (kernel.terms.size() != 4 || !is_map(step, ScalarOp::Sub) || !is_integer(step.dtype)) return nullptr;
  const Term &load = kernel.terms[step.operands[0]], &zero = kernel.terms[step.operands[1]];
  const bool fits = load.kind == Kind::Load && load.access.guard.empty() && zero.kind == Kind::Load &&
                    kernel.dependencies()[step.operands[1]].empty();
  return fits ? &load : nullptr;
}

std::optional<Tensor> fill_before(const Kernel& kernel, const Tensor& fill) {
  return shifted_load(kernel) ? undo_steps(kernel, kernel.store().operands[0], fill).second : std::nullopt;
}

const Term* padded_load(const Kernel& kernel, int term, const Tensor& fill) {
  const auto [load, before] = undo_steps(kernel, term, fill);
  const bool padded = load->kind == Kind::Load && load->operands.empty() && !load->access.guard.empty();
  return padded && before == load->literal ? load : nullptr;
}

bool narrows(const Kernel& kernel) {
  const Term& last = kernel.terms[kernel.store().operands[0]];
  return last.kind == Kind::Map && last.op == ScalarOp::Cast && is_integer(last.dtype) && size_of(last.dtype) <= 2 &&
         size_of(kernel.terms[last.operands[0]].dtype) > size_of(last.dtype);
}

}  // namespace ingot
