#include "passes/term_values.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/evaluate.h"
#include "passes/term_edits.h"
#include "passes/tiling.h"

namespace ingot {

using Kind = Term::Kind;

Tensor tabulate(const Tensor& data, const Access& access, const Tensor& fill, const std::vector<Axis>& axes) {
  const Shape shape = extents_of(axes), positions = axes_of(shape);
  Bindings renamed;
  for (size_t k = 0; k < axes.size(); ++k) renamed[axes[k].name] = positions[k];
  return evaluate_view(data, to_ints(shape), access.substitute(renamed), fill);
}

Tensor leaf_values(const Term& term, const std::vector<Axis>& axes, const Program& program) {
  const Tensor& data = term.kind == Kind::Load ? program.buffers[term.buffer].data : term.literal;
  return tabulate(data, term.access, term.literal, axes);
}

std::optional<std::vector<Axis>> constant_axes(const Kernel& kernel, const std::vector<int>& terms,
                                               const Program& program) {
  std::vector<Axis> all;
  for (const int term : terms) {
    if (kernel.terms[term].kind == Kind::Literal) continue;
    const std::optional<std::vector<Axis>> axes = packable_axes(kernel, kernel.terms[term], program);
    if (!axes) return {};
    const auto is_among = [](const std::vector<Axis>& some, const std::vector<Axis>& others) {
      return std::ranges::all_of(some, [&](const Axis& axis) { return std::ranges::count(others, axis) > 0; });
    };
    if (is_among(*axes, all)) continue;
    // Tables along different axes would multiply in size.
    if (!is_among(all, *axes)) return {};
    all = *axes;
  }
  return all;
}

Tensor constant_values(const Term& term, const std::vector<Axis>& axes, const Program& program) {
  return cast_elements(leaf_values(term, axes, program), DType::I32);
}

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
