// Follows a layer's sums through the terms that alone use them: bias, multiplier, shift, zero point, limits and cast.
#include <algorithm>

#include "passes/layers.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

class Follower {
 public:
  Follower(const Kernel& kernel, const Layer& layer, const Program& program)
      : kernel_(kernel), layer_(layer), program_(program), at_(layer.sums) {}

  std::optional<Requantization> run() {
    using enum ScalarOp;
    Requantization found;
    found.bias = pass_constant(Add);
    found.multiplier = pass_constant(MulHigh);
    found.shift = pass_constant(RoundShift);
    found.zero = pass_literal(Add).value_or(0);
    const std::optional<int64_t> low = pass_literal(Max), high = pass_literal(Min);
    found.result = user_of(at_, Cast);
    if (found.multiplier < 0 || found.shift < 0 || !low || !high || found.result < 0) return {};
    found.low = *low;
    found.high = *high;
    return fits_a_byte(found) && check_scales(found) ? std::optional(found) : std::nullopt;
  }

 private:
  int user_of(int term, ScalarOp op) const {
    int user = -1, uses = 0;
    for (int k = term + 1; k < std::ssize(kernel_.terms); ++k) {
      const auto count = static_cast<int>(std::ranges::count(kernel_.terms[k].operands, term));
      if (count > 0) user = k;
      uses += count;
    }
    return uses == 1 && kernel_.terms[user].kind == Kind::Map && kernel_.terms[user].op == op ? user : -1;
  }

  bool is_per_channel(int term, ScalarOp op) const {
    const Term& load = kernel_.terms[term];
    if (!loads_weights(load, program_)) return false;
    Names names;
    load.access.collect_variables(names);
    names.erase(layer_.channel.name);
    for (const Axis& group : layer_.groups) names.erase(group.name);
    return names.empty() && user_of(term, op) >= 0;
  }

  // Moves past this operation if it comes next, and gives its other operand; or else -1.
  int pass_constant(ScalarOp op, bool only_literal = false) {
    const int user = user_of(at_, op);
    if (user < 0) return -1;
    const std::vector<int>& operands = kernel_.terms[user].operands;
    const int other = operands[operands[0] == at_ || op == ScalarOp::RoundShift ? 1 : 0];
    if (kernel_.terms[other].kind != Kind::Literal && (only_literal || !is_per_channel(other, op))) return -1;
    at_ = user;
    return other;
  }

  std::optional<int64_t> pass_literal(ScalarOp op) {
    const int literal = pass_constant(op, /*only_literal=*/true);
    return literal < 0 ? std::nullopt : std::optional(kernel_.terms[literal].literal.as_int());
  }

  bool fits_a_byte(const Requantization& found) const {
    const DType dtype = kernel_.terms[found.result].dtype;
    const int64_t lowest = dtype == DType::I8 ? -128 : 0;
    return is_byte(dtype) && found.low <= found.high && std::min(found.low, found.zero) >= lowest &&
           std::max(found.high, found.zero) <= lowest + 255;
  }

  // A multiplier of 0 is packed as a channel with no weights.
  bool check_scales(Requantization& found) const {
    const Tensor multipliers = channel_values(kernel_.terms[found.multiplier], layer_, program_);
    const Tensor shifts = channel_values(kernel_.terms[found.shift], layer_, program_);
    for (int64_t k = 0; k < shifts.size(); ++k) {
      const int64_t multiplier = multipliers.as_int(k), shift = shifts.as_int(k);
      if (multiplier != 0 && (multiplier < 1 << 30 || shift < 1 || shift > 31)) return false;
    }
    found.shared = multipliers.is_uniform() && shifts.is_uniform();
    return true;
  }

  const Kernel& kernel_;
  const Layer& layer_;
  const Program& program_;
  int at_;
};

}  // namespace

std::optional<Requantization> find_requantization(const Kernel& kernel, const Layer& layer, const Program& program) {
  return Follower(kernel, layer, program).run();
}

}  // namespace ingot
