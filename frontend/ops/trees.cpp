// Every test is first rewritten as `column <= threshold`, so that one step of a walk is three table look-ups and a
// comparison, with no branch. All rows and trees then descend together.
#include "frontend/ops/trees.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>

#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/tables.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

using Link = Forest::Link;
using Test = Forest::Test;

constexpr double kNever = std::numeric_limits<double>::quiet_NaN();
/// So many steps fuse into one kernel, which saves storing the positions between them.
constexpr int64_t kStepsPerTrip = 4;

/// The largest T that is at most, or below, `bound`. NaN if there is none.
template <class T>
double largest_within(double bound, bool inclusive) {
  const double most = std::numeric_limits<T>::max();
  T value = static_cast<T>(std::isinf(bound) ? bound : std::clamp(bound, -most, most));
  if (value > bound || (value == bound && !inclusive))
    value = std::nextafter(value, -std::numeric_limits<T>::infinity());
  return bound == -kInfinity && !inclusive ? kNever : value;
}

/// NaN fails the test. A branch that sends it the other way tests the negated feature, and swaps its links.
struct Split {
  int64_t column;
  double threshold;
  Link passed, failed;
};

/// The forest as splits. Branch k becomes split k, and those that a set needs besides come after all of these.
class Splits {
 public:
  Splits(const Forest& forest, int64_t features, DType dtype)
      : all(forest.branches.size()), features_(features), dtype_(dtype) {
    for (const auto& [position, branch] : llvm::enumerate(forest.branches)) {
      require(branch.feature >= 0 && branch.feature < features, "a tree reads feature ", branch.feature,
              ", but the input has ", features);
      const Split first = branch.test >= Test::In ? for_set(branch) : for_threshold(branch);
      all[position] = first;
    }
  }

  std::vector<Split> all;

 private:
  /// Parts the numbers at `cut`, which itself goes low if `inclusive`.
  Split divide(int64_t feature, double cut, bool inclusive, Link low, Link high, bool nan_goes_low = false) const {
    const auto within = dtype_ == DType::F64 ? largest_within<double> : largest_within<float>;
    if (nan_goes_low) return {features_ + feature, within(-cut, !inclusive), high, low};
    return {feature, within(cut, inclusive), low, high};
  }

  Split for_threshold(const Forest::Branch& branch) const {
    const double cut = branch.values.at(0);
    if (std::isnan(cut)) return for_nan(branch.feature, branch.if_false, nan_link(branch));
    const bool inclusive = branch.test == Test::AtMost || branch.test == Test::Above;
    if (branch.test <= Test::Below) {
      return divide(branch.feature, cut, inclusive, branch.if_true, branch.if_false, branch.nan_passes);
    }
    return divide(branch.feature, cut, inclusive, branch.if_false, branch.if_true, !branch.nan_passes);
  }

  static Link nan_link(const Forest::Branch& branch) { return branch.nan_passes ? branch.if_true : branch.if_false; }
  static Split for_nan(int64_t feature, Link number, Link nan) { return {feature, kInfinity, number, nan}; }

  Split for_set(const Forest::Branch& branch) {
    std::vector<double> members = branch.values;
    std::erase_if(members, [](double member) { return std::isnan(member); });
    std::ranges::sort(members);
    members.erase(std::ranges::unique(members).begin(), members.end());
    const bool in = branch.test == Test::In;
    const Link outside = in ? branch.if_false : branch.if_true;
    const Link search =
        bisect(branch.feature, members, 0, 2 * members.size(), in ? branch.if_true : branch.if_false, outside);
    // The search sends NaN outside.
    if (members.empty() || (in && branch.nan_passes)) {
      return for_nan(branch.feature, search, in ? nan_link(branch) : outside);
    }
    return all.back();
  }

  /// Finds which of the stretches `first` to `last` a number is in. Stretch 2k + 1 is member k, and the others are
  /// gaps.
  Link bisect(int64_t feature, const std::vector<double>& members, size_t first, size_t last, Link inside,
              Link outside) {
    if (first == last) return first % 2 == 1 ? inside : outside;
    const size_t middle = (first + last) / 2;
    const Link low = bisect(feature, members, first, middle, inside, outside);
    const Link high = bisect(feature, members, middle + 1, last, inside, outside);
    all.push_back(divide(feature, members[middle / 2], middle % 2 == 1, low, high));
    return {std::ssize(all) - 1};
  }

  int64_t features_;
  DType dtype_;
};

void check_links(const Forest& forest) {
  const auto check = [&](Link link) {
    require(
        link.position >= 0 && link.position < (link.to_leaf ? std::ssize(forest.leaves) : std::ssize(forest.branches)),
        "a tree refers to ", link.to_leaf ? "leaf " : "node ", link.position, ", which does not exist");
  };
  require(!forest.roots.empty() && forest.targets > 0, "there are no trees or no targets");
  llvm::for_each(forest.roots, check);
  for (const Forest::Branch& branch : forest.branches) {
    check(branch.if_true);
    check(branch.if_false);
  }
  for (const auto& votes : forest.leaves) {
    for (const Forest::Vote& vote : votes) {
      require(vote.target >= 0 && vote.target < forest.targets, "a leaf votes for target ", vote.target,
              ", but there are ", forest.targets);
    }
  }
}

/// The most splits on any path.
int64_t depth_of(const std::vector<Split>& splits) {
  Ints parents(splits.size());
  for (const Split& split : splits) {
    for (const Link link : {split.passed, split.failed}) {
      if (!link.to_leaf) ++parents[link.position];
    }
  }
  Ints level;
  for (int64_t k = 0; k < std::ssize(splits); ++k) {
    if (parents[k] == 0) level.push_back(k);
  }
  int64_t depth = 0;
  for (; !level.empty(); ++depth) {
    for (const int64_t k : std::exchange(level, {})) {
      for (const Link link : {splits[k].passed, splits[k].failed}) {
        if (!link.to_leaf && --parents[link.position] == 0) level.push_back(link.position);
      }
    }
  }
  require(llvm::all_of(parents, [](int64_t count) { return count == 0; }), "the nodes of a tree form a cycle");
  return depth;
}

/// One slot for each root, then two for each split: where failing it leads, and where passing it does. A slot holds a
/// copy of the split there. At a leaf it holds a test that fails and leads to the same slot.
struct Slots {
  Slots(const std::vector<Link>& roots, const std::vector<Split>& splits) {
    std::vector<Link> links = roots;
    for (const Split& split : splits) links.insert(links.end(), {split.failed, split.passed});
    for (const auto& [slot, link] : llvm::enumerate(links)) {
      columns.push_back(link.to_leaf ? 0 : splits[link.position].column);
      thresholds.push_back(link.to_leaf ? kNever : splits[link.position].threshold);
      next.push_back(link.to_leaf ? static_cast<int64_t>(slot) : std::ssize(roots) + 2 * link.position);
      leaves.push_back(link.to_leaf ? link.position : 0);
    }
  }

  Ints columns, next, leaves;
  std::vector<double> thresholds;
};

/// The leaf that each row reaches in each tree, as [trees, rows], so that one tree's tables are used for a while.
Array leaves_reached(const Forest& forest, const Array& x) {
  const int64_t features = x.size(1).constant();
  const std::vector<Split> splits = Splits(forest, features, x.dtype()).all;
  const Slots slots(forest.roots, splits);
  const Array source = std::ranges::max(slots.columns) >= features ? concat({x, -x}, 1) : x;
  const Array columns = integer_table(x, slots.columns, DType::I32);
  const Array next = integer_table(x, slots.next, DType::I32);
  const Array thresholds = table_like(x, {std::ssize(slots.thresholds)}, slots.thresholds);

  const Shape shape = {std::ssize(forest.roots), x.size(0)};
  const Shape extents = {source.size(1)};
  const Access in_row = {{axes_of(shape)[1], subscripts_of(extents)[0]}};
  const auto descend = [&](Array at, int64_t steps) {
    for (int64_t step = 0; step < steps; ++step) {
      const Array value = source.gather({take(columns, at, 0)}, shape, extents, in_row);
      const Array passes = less_equal(value, take(thresholds, at, 0)).cast(DType::I32);
      at = take(next, at, 0) + passes;
    }
    return at;
  };
  const int64_t depth = depth_of(splits);
  Array at = descend(x.iota(DType::I32, shape, axes_of(shape)[0]), depth % kStepsPerTrip);
  if (depth >= kStepsPerTrip) {
    at = x.with(x.builder().loop(depth / kStepsPerTrip, {at.value()}, [&](const IndexExpr&, const Values& carried) {
      return Values{descend(x.with(carried[0]), kStepsPerTrip).value()};
    })[0]);
  }
  return take(integer_table(x, slots.leaves, DType::I32), at, 0);
}

/// Sums a row of a [leaves, targets] table for each tree.
Array sum_dense(const Forest& forest, const Array& x, const Array& reached) {
  std::vector<double> weights(forest.leaves.size() * forest.targets);
  for (const auto& [leaf, votes] : llvm::enumerate(forest.leaves)) {
    for (const Forest::Vote& vote : votes) weights[leaf * forest.targets + vote.target] += vote.weight;
  }
  return take(table_like(x, {std::ssize(forest.leaves), forest.targets}, weights), reached, 0).sum({0}, false);
}

/// Scatters `width` votes for each tree. Those that a leaf lacks go to a spare target.
Array combine_sparse(const Forest& forest, const Array& x, const Array& reached, int64_t width, ScalarOp op) {
  Ints targets;
  std::vector<double> weights;
  for (std::vector<Forest::Vote> votes : forest.leaves) {
    votes.resize(width, {forest.targets, 0});
    for (const Forest::Vote& vote : votes) {
      targets.push_back(vote.target);
      weights.push_back(vote.weight);
    }
  }
  const Ints shape = {std::ssize(forest.leaves), width};
  const Array at = take(integer_table(x, targets, DType::I32).reshape(to_shape(shape)), reached, 0);
  const Shape extents = {IndexExpr(forest.targets) + 1};
  const auto scatter = [&](ScalarOp how, const Array& updates) {
    const Array start = x.with(x.builder().constant(identity_of(how, x.dtype()))).broadcast({x.size(0), extents[0]});
    const Access access = {{axes_of(at.shape())[1], subscripts_of(extents)[0]}};
    return x.with(x.builder().scatter(how, start.value(), updates.value(), {at.value()}, extents, access));
  };
  Array scores = scatter(op, take(table_like(x, shape, weights), reached, 0));
  if (op != ScalarOp::Add) scores = where(equal(scatter(ScalarOp::Add, x.like(1).broadcast(at.shape())), 0), 0, scores);
  return scores.slice(1, 0, forest.targets);
}

}  // namespace

Array forest_scores(const Forest& forest, const Array& x, ScalarOp op) {
  check_links(forest);
  const Array reached = leaves_reached(forest, x);
  int64_t width = 1;
  for (const auto& votes : forest.leaves) width = std::max(width, std::ssize(votes));
  const bool dense = op == ScalarOp::Add && 2 * width >= forest.targets;
  Budget::spend(Budget::Bytes, std::ssize(forest.leaves) * 2 * width * size_of(DType::F64));
  return dense ? sum_dense(forest, x, reached) : combine_sparse(forest, x, reached, width, op);
}

}  // namespace ingot::frontend
