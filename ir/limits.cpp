#include "ir/limits.h"

#include <algorithm>
#include <utility>

namespace ingot {
namespace {

thread_local Budget* open_budget = nullptr;
thread_local int depth = 0;

int64_t count_terms(const IndexExpr& expr) {
  int64_t count = 0;
  for (const auto& [factor, atom] : expr.summands())
    count += 1 + (atom->kind == Atom::Kind::Variable ? 0 : count_terms(atom->left) + count_terms(atom->right));
  return count;
}

std::string complaint(Budget::Kind kind) {
  switch (kind) {
    case Budget::Bytes: return cat("the model's arrays are past the limit of ", kMaxModelBytes / kGibibyte, " GiB");
    case Budget::Nodes:
      return cat("with its functions expanded and loops unrolled, the model is past the limit of ", kMaxNodes,
                 " nodes");
    case Budget::FoldingSteps: break;
  }
  return cat("computing the model's constants is past the limit of ", kMaxFoldingSteps, " steps");
}

}  // namespace

void check_rank(size_t rank, size_t most) { require(rank <= most, "rank ", rank, " is past the limit of ", kMaxRank); }

void check_size(const Type& type, size_t most_axes) {
  check_rank(type.shape.size(), most_axes);
  IndexExpr count = 1;
  for (const IndexExpr& size : type.shape) {
    const int64_t most = size.range().hi;
    require(most >= 0, type, " has a negative size");
    count = count * std::max<int64_t>(most, 1);
  }
  require(count.constant() <= kMaxElements, type, " is past the limit of 2^40 elements");
}

void check_formula(const IndexExpr& left, const IndexExpr& right) {
  require(open_budget == nullptr || count_terms(left) + count_terms(right) <= kMaxFormulaTerms,
          "the formula for a size or an index is past the limit of ", kMaxFormulaTerms, " terms");
}

Budget::Budget() : outer_(std::exchange(open_budget, this)) {}
Budget::~Budget() { open_budget = outer_; }

void Budget::spend(Kind kind, int64_t amount) {
  static constexpr std::array kLimits = {kMaxModelBytes, kMaxNodes, kMaxFoldingSteps};
  int64_t alone = 0;
  int64_t& spent = open_budget != nullptr ? open_budget->spent_[kind] : alone;
  if (amount > kLimits[kind] - spent) throw PastLimit(complaint(kind));
  spent += amount;
}

Nesting::Nesting() {
  require(depth < kMaxNesting, "this is nested too deeply, past the limit of ", kMaxNesting, " levels");
  ++depth;
}

Nesting::~Nesting() { --depth; }

}  // namespace ingot
