#include "ir/attention.h"

#include <algorithm>

namespace ingot {
namespace {

using enum ScalarOp;
using Kind = Term::Kind;

class Matcher {
 public:
  explicit Matcher(const Kernel& kernel) : kernel_(kernel), needs_(kernel.dependencies()) {}

  std::optional<Attention> attention(Dot mix) const {
    Attention found{.mix = mix};
    const int weight = without_nan_test(mix.left);
    found.zeroes_nan = weight != mix.left;
    if (!match_quotient(weight, found) || !is(found.exponential, Exp)) return {};
    const int shifted = operand(found.exponential, 0);
    if (!is(shifted, Sub)) return {};
    found.score = operand(shifted, 0);
    found.largest = operand(shifted, 1);
    if (!is(found.largest, Max, Kind::Reduce) || !is(found.total, Add, Kind::Reduce)) return {};
    if (follows_keys(found.largest, mix) || follows_keys(found.total, mix)) return {};
    const std::optional<Dot> match = only_dot(found.score);
    if (!match || kernel_.terms[match->sum].dtype != DType::F32) return {};
    found.match = follows_keys(match->left, mix) ? match->swapped() : *match;
    return follows_keys(found.match.left, mix) ? std::nullopt : std::optional(found);
  }

 private:
  bool is(int term, ScalarOp op, Kind kind = Kind::Map) const {
    return kernel_.terms[term].kind == kind && kernel_.terms[term].op == op;
  }
  bool is_number(int term, double value) const {
    return kernel_.terms[term].kind == Kind::Literal && kernel_.terms[term].literal.as_double() == value;
  }
  int operand(int term, size_t position) const { return kernel_.terms[term].operands[position]; }

  bool follows_keys(int term, Dot mix) const {
    return std::ranges::any_of(kernel_.terms[mix.sum].axes,
                               [&](const Axis& axis) { return needs_[term].contains(axis.name); });
  }

  // The x of `x == x ? x : 0`, or else the term itself.
  int without_nan_test(int term) const {
    if (!is(term, Select)) return term;
    const bool negated = is(operand(term, 0), Not);
    const int test = negated ? operand(operand(term, 0), 0) : operand(term, 0), kept = operand(term, negated ? 2 : 1);
    const bool tests_kept = is(test, Equal) && kernel_.terms[test].operands == std::vector{kept, kept};
    return tests_kept && is_number(operand(term, negated ? 1 : 2), 0) ? kept : term;
  }

  // `exponential / total`, or `exponential * (1 / total)`.
  bool match_quotient(int term, Attention& found) const {
    for (const size_t side : {0, 1}) {
      if (!is(term, Mul) && (side > 0 || !is(term, Div))) break;
      found.exponential = operand(term, side);
      found.total = operand(term, 1 - side);
      if (is(term, Div)) return true;
      if (!is(found.total, Div) || !is_number(operand(found.total, 0), 1)) continue;
      found.total = operand(found.total, 1);
      return true;
    }
    return false;
  }

  std::optional<Dot> only_dot(int root) const {
    const std::vector<bool> needed = kernel_.needed_by(root);
    std::vector<int> reductions;
    for (int k = 0; k <= root; ++k) {
      if (needed[k] && kernel_.terms[k].kind == Kind::Reduce) reductions.push_back(k);
    }
    return reductions.size() == 1 ? dot_at(kernel_, reductions[0]) : std::nullopt;
  }

  const Kernel& kernel_;
  const std::vector<Names> needs_;
};

}  // namespace

std::optional<Dot> dot_at(const Kernel& kernel, int term) {
  if (term < 0 || kernel.terms[term].kind != Kind::Reduce || kernel.terms[term].op != Add) return {};
  const Term& product = kernel.terms[kernel.terms[term].operands[0]];
  if (product.kind != Kind::Map || product.op != Mul) return {};
  return Dot{term, product.operands[0], product.operands[1]};
}

std::optional<Attention> attention_in(const Kernel& kernel) {
  const std::optional<Dot> mix = dot_at(kernel, kernel.anchor());
  if (!mix || kernel.terms[mix->sum].dtype != DType::F32) return {};
  const Matcher matcher(kernel);
  const std::optional<Attention> found = matcher.attention(*mix);
  return found ? found : matcher.attention(mix->swapped());
}

}  // namespace ingot
