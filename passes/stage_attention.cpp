// Attention takes a block of queries at a time, so that their scores stay in cache from one product to the other. The
// softmax divides the weighted sums rather than the weights.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/attention.h"
#include "passes/loops.h"
#include "passes/recipes.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

using enum ScalarOp;
using Kind = Term::Kind;
using Axes = std::vector<Axis>;

constexpr int64_t kStripFloats = 16, kLeastCopiedKeys = 256;

class Attender {
 public:
  Attender(Stager& stager, const Kernel& kernel, const Attention& terms, int64_t block)
      : stager_(stager), kernel_(kernel), terms_(terms), keys_(kernel.terms[terms.mix.sum].axes) {
    const Names scored = kernel.dependencies()[terms.score];
    const Axis longest = *query_axis(kernel, terms);
    std::vector<Cut> cuts;
    for (const Axis& axis : kernel.axes) {
      if (axis != longest && scored.contains(axis.name)) cuts.push_back(stager.cut(axis, 1));
    }
    queries_ = {cuts.emplace_back(stager.cut(longest, block)).part()};
    narrow(kernel_, cuts);
  }

  /// Copies the values so that each strip of their features is one stretch of memory. All blocks of queries share it.
  void keep_values_in_strips() {
    const Names needs = kernel_.dependencies()[terms_.mix.right];
    const auto is_feature = [&](const Axis& axis) { return needs.contains(axis.name); };
    const auto features = llvm::find_if(kernel_.axes, is_feature);
    if (llvm::count_if(kernel_.axes, is_feature) != 1 || !features->extent.is_constant()) return;
    const int64_t width = features->max_extent();
    if (width % kStripFloats != 0 || width == kStripFloats) return;
    const Axis strips{features->name, width / kStripFloats}, within{kernel_.fresh_name('i'), kStripFloats};
    *features = within;
    kernel_.axes.insert(features, strips);
    kernel_.substitute({{strips.name, strips.variable() * kStripFloats + within.variable()}});
    keep(terms_.mix.right, stager_.allocate(joined({Axes{strips}, keys_, Axes{within}})));
  }

  /// Copies one head's keys out from among the others'.
  void keep_keys() {
    keep(terms_.match.right, stager_.allocate(joined({keys_, kernel_.terms[terms_.match.sum].axes})));
  }

  /// Vectors run along the queries, or else along the keys, as suits a mask that has both.
  void run(bool along_queries) {
    const Axes &lines = along_queries ? queries_ : keys_, depth = kernel_.terms[terms_.match.sum].axes;
    keep(along_queries ? terms_.match.left : terms_.match.right,
         stager_.allocate(joined({depth, lines}), depth.size()));
    const Area scores = along_queries ? stager_.allocate(joined({keys_, queries_}))
                                      : stager_.allocate(joined({queries_, keys_}), queries_.size());
    keep(terms_.score, scores);
    keep_reduction(terms_.largest, scores);
    const int weight = terms_.zeroes_nan ? add_nan_as_zero(kernel_, terms_.exponential) : terms_.exponential;
    stager_.keep(kernel_, weight, scores);
    keep_reduction(terms_.total, scores);
    kernel_.terms[terms_.mix.left] = scores.load;
    divide_sums();
  }

 private:
  void keep(int term, const Area& area) { kernel_.terms[term] = stager_.keep(kernel_, term, area).load; }

  void keep_reduction(int term, const Area& scores) {
    const Axes own = kernel_.terms[term].axes;
    const Shape key = unflatten(flatten(variables_of(own), extents_of(own)), extents_of(keys_));
    Bindings renamed;
    for (const auto& [axis, position] : llvm::zip(keys_, key)) renamed[axis.name] = position;
    const int operand = kernel_.add(scores.at(renamed));
    kernel_.terms[term].operands = {operand};
    keep(term, stager_.allocate(queries_));
  }

  // A total is at least 1, unless all its weights have been made 0.
  void divide_sums() {
    const int sum = kernel_.add(kernel_.terms[terms_.mix.sum]);
    const int total = add_with(kernel_, Max, terms_.total, 1);
    kernel_.terms[terms_.mix.sum] = {Kind::Map, DType::F32, Div, {sum, total}};
    kernel_.compact(store_);
    stager_.finish(kernel_);
  }

  Stager& stager_;
  Kernel kernel_;
  const Attention terms_;
  const int store_ = static_cast<int>(kernel_.terms.size()) - 1;
  const Axes keys_;
  Axes queries_;
};

// A tile of narrow vectors takes one cache line from each row of the values, and many such lines, far apart, evict each
// other. But the copies would cost a single query as much as its products.
bool is_worth_copying(const Kernel& kernel, const Attention& terms, const Target& target) {
  const IndexExpr queries = query_axis(kernel, terms)->extent;
  const IndexExpr keys = element_count(extents_of(kernel.terms[terms.mix.sum].axes));
  return target.lanes < kStripFloats && keys.range().hi >= kLeastCopiedKeys &&
         (queries == keys || queries.range().lo >= 2 * panel_width(target));
}

}  // namespace

std::optional<Axis> query_axis(const Kernel& kernel, const Attention& terms) {
  const std::vector<Names> needs = kernel.dependencies();
  const Axes queries = axes_outside(axes_outside(kernel.axes, needs[terms.mix.right]), needs[terms.match.right]);
  return queries.empty() ? std::nullopt : std::optional(std::ranges::max(queries, {}, &Axis::max_extent));
}

std::vector<Recipe> attention_recipes(const Kernel& whole, const Program&, const Target& target) {
  if (!attention_in(whole)) return {};
  Kernel kernel = whole;
  split_axes(kernel);
  const std::optional<Attention> terms = attention_in(kernel);
  const bool copies = is_worth_copying(kernel, *terms, target);
  std::vector<Recipe> recipes;
  for (const bool along_queries : {true, false}) {
    recipes.emplace_back([=, block = panel_width(target)](Stager& stager) {
      Attender attender(stager, kernel, *terms, block);
      if (copies) attender.keep_values_in_strips();
      if (copies && along_queries) attender.keep_keys();
      attender.run(along_queries);
    });
  }
  return recipes;
}

}  // namespace ingot
