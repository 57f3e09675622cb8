#include "passes/by_lane.h"

#include <algorithm>

#include "ir/idiom.h"
#include "ir/instruction_sets.h"
#include "passes/narrow/words.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

bool has_instruction(const Term& product, const Target& target) {
  if (product.idiom == Idiom::DotSigned) return has_dot_products(target);
  return product.idiom == Idiom::None && is_map(product, ScalarOp::Mul) && product.dtype == DType::F32;
}

}  // namespace

int factor_by_lane(const Kernel& kernel, const std::string& vector_axis, const std::vector<bool>& packed,
                   const Target& target) {
  if (!is_neon(target) || vector_axis.empty() || kernel.anchor() < 0) return -1;
  if (std::ranges::count(kernel.terms, Term::Kind::Reduce, &Term::kind) > 1) return -1;
  const Term &sum = kernel.terms[kernel.anchor()], &product = kernel.terms[sum.operands[0]];
  const Axis& steps = sum.axes.back();
  if (sum.op != ScalarOp::Add || !has_instruction(product, target) || steps.max_extent() < target.lanes ||
      sum.access.guard_uses(steps.name))
    return -1;
  const std::vector<Names> needs = kernel.dependencies();
  const auto varies = [&](int term) { return needs[term].contains(vector_axis); };
  if (std::ranges::count_if(product.operands, varies) != 1) return -1;
  const int factor = *std::ranges::find_if_not(product.operands, varies);
  const Term& load = kernel.terms[factor];
  if (load.kind != Term::Kind::Load || !load.operands.empty() || !needs[factor].contains(steps.name)) return -1;
  const bool in_a_run = load.access.index[0].stride(steps.name) == elements_of(load);
  return (in_a_run || packed[factor]) && !load.access.guard_uses(steps.name) ? factor : -1;
}

}  // namespace ingot
