#include "passes/term_values.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "passes/loops.h"
#include "passes/term_edits.h"

namespace ingot {

using Kind = Term::Kind;

bool is_constant_term(const Kernel& kernel, int term, const Program& program) {
  const std::vector<bool> needed = kernel.needed_by(term);
  for (int k = 0; k <= term; ++k) {
    const Term& part = kernel.terms[k];
    const bool is_weight = loads_weights(part, program) && part.idiom == Idiom{};
    const bool computes = is_map(part, part.op) && part.op != ScalarOp::UserCall && part.op != ScalarOp::BitCast;
    Names names;
    if (needed[k]) part.access.collect_variables(names);
    if (std::ranges::any_of(names, is_symbol) || (needed[k] && part.kind != Kind::Literal && !is_weight && !computes))
      return false;
  }
  return true;
}

Tensor leaf_values(const Term& term, const std::vector<Axis>& axes, const Program& program) {
  const Tensor& data = term.kind == Kind::Load ? program.buffers[term.buffer].data : term.literal;
  return tabulate(data, term.access, term.literal, axes);
}

Tensor term_values(const Kernel& kernel, int term, const std::vector<Axis>& axes, const Program& program,
                   std::map<int, Tensor> given) {
  const std::function<Tensor(int)> values = [&](int k) {
    if (given.contains(k)) return given[k];
    const Term& part = kernel.terms[k];
    if (part.kind != Kind::Map) return given[k] = leaf_values(part, axes, program);
    std::vector<Tensor> operands;
    std::ranges::transform(part.operands, std::back_inserter(operands), values);
    return given[k] = map_elements(part.op, part.dtype, operands);
  };
  return values(term);
}

}  // namespace ingot
