#include "passes/narrow/tap_words.h"

#include <algorithm>

#include "ir/idiom.h"
#include "passes/term_edits.h"
#include "passes/tiling.h"

namespace ingot {
namespace {

using enum ScalarOp;

int add_column(Kernel& kernel, const Term& input, const Axis& tap) {
  int word = -1;
  for (int k = 0; k < tap.max_extent(); ++k) {
    Term byte = input;
    byte.access = input.access.substitute({{tap.name, k}});
    const int wide = add_map(kernel, Cast, DType::I32, {kernel.add(byte)});
    word = k == 0 ? wide : add_binary(kernel, Or, word, add_with(kernel, ShiftLeft, wide, 8 * k));
  }
  return word;
}

}  // namespace

std::optional<Words> in_tap_words(Kernel kernel, int sums, const Program& program) {
  const std::optional<std::array<Term, 2>> factors = plain_factors(kernel, sums, program);
  Term& sum = kernel.terms[sums];
  if (!factors || sum.axes.size() < 2) return {};
  const Term &input = (*factors)[0], &weights = (*factors)[1];
  const Axis tap = sum.axes[0], place{"place", 4};
  std::optional<std::vector<Axis>> axes = packable_axes(kernel, weights, program);
  if (input.dtype != DType::U8 || weights.dtype != DType::I8 || weights.literal.as_int() != 0 || tap.max_extent() > 4 ||
      !axes || std::erase(*axes, tap) == 0)
    return {};

  Words words{.axes = *axes, .elements = weights.access.substitute({{tap.name, place.variable()}})};
  words.elements.keep_within(place.variable(), tap.extent);
  words.axes.push_back(place);
  sum.axes.erase(sum.axes.begin());
  std::erase_if(sum.access.guard, [&](const IndexExpr& condition) { return condition.uses(tap.name); });
  const auto column = [&](Kernel& layer) { return add_column(layer, input, tap); };
  return with_word_products(std::move(words), std::move(kernel), sums, column, weights, Idiom::DotUnsigned);
}

}  // namespace ingot
