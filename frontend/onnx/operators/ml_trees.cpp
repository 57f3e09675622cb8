// The tree ensembles of ai.onnx.ml.
#include <llvm/ADT/STLExtras.h>

#include <array>
#include <cmath>

#include "frontend/onnx/operator_table.h"
#include "frontend/onnx/scores.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/tables.h"
#include "frontend/ops/trees.h"

namespace ingot::frontend {
namespace {

using Link = Forest::Link;

// In the order of TreeEnsemble's codes.
enum class Mode : uint8_t { AtMost, Below, AtLeast, Above, Equal, Unequal, Member, Leaf };
constexpr std::array kModeNames = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE",    "BRANCH_GT",
                                   "BRANCH_EQ",  "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"};
enum class Aggregate : uint8_t { Average, Sum, Min, Max };

Reals numbers_in(NodeContext& node, const std::string& name) {
  const std::optional<Tensor> tensor = node.attribute<Tensor>(name);
  Reals numbers(tensor ? tensor->size() : 0);
  for (int64_t k = 0; tensor && k < tensor->size(); ++k) numbers[k] = tensor->as_double(k);
  return numbers;
}

/// From opset 3, a tensor may stand in for a list of floats, to keep double precision.
Reals list_or_tensor(NodeContext& node, const std::string& name) {
  const Reals list = reals(node, name);
  return list.empty() && node.opset() >= 3 ? numbers_in(node, name + "_as_tensor") : list;
}

template <class List>
List of_length(List list, size_t length, const std::string& name) {
  require(list.size() == length, "attribute '", name, "' has ", list.size(), " entries, but needs ", length);
  return list;
}

Ints ints_of_length(NodeContext& node, const std::string& name, size_t length) {
  return of_length(node.ints(name), length, name);
}

/// One branch for each node, without its links.
std::vector<Forest::Branch> read_tests(NodeContext& node, const std::vector<Mode>& modes, const Reals& thresholds) {
  const Ints features = ints_of_length(node, "nodes_featureids", modes.size());
  Ints missing = node.ints("nodes_missing_value_tracks_true", Ints{});
  if (missing.empty()) missing.resize(modes.size());
  missing = of_length(missing, modes.size(), "nodes_missing_value_tracks_true");
  node.ignore("nodes_hitrates");
  std::vector<Forest::Branch> branches;
  for (size_t k = 0; k < modes.size(); ++k) {
    const auto test = modes[k] >= Mode::Member ? Forest::Test::In : static_cast<Forest::Test>(modes[k]);
    branches.push_back({features[k], test, {thresholds[k]}, missing[k] != 0});
  }
  return branches;
}

std::vector<Mode> named_modes(NodeContext& node) {
  std::vector<Mode> modes;
  for (const std::string& name : node.attribute<Texts>("nodes_modes").value_or(Texts{})) {
    const auto mode = static_cast<Mode>(std::ranges::find(kModeNames, name) - kModeNames.begin());
    require(mode <= Mode::Leaf && mode != Mode::Member, "the node mode '", name, "' is unknown");
    modes.push_back(mode);
  }
  return modes;
}

/// Reads the older form, in which a node goes by its tree's number and its own, and a tree's first node is its root.
class NumberedTrees {
 public:
  /// The attributes of the votes start with `prefix`.
  NumberedTrees(NodeContext& node, const std::string& prefix, int64_t targets) {
    forest.targets = targets;
    read_nodes(node);
    const Reals weights = list_or_tensor(node, prefix + "weights");
    const auto column = [&](const char* name) { return ints_of_length(node, prefix + name, weights.size()); };
    const Ints trees = column("treeids");
    const Ints ids = column("nodeids");
    for (const auto& [k, target] : llvm::enumerate(column("ids"))) {
      // Some converters give weights to inner nodes too, where no row ends.
      if (const Link at = find(trees[k], ids[k]); at.to_leaf)
        forest.leaves[at.position].push_back({target, weights[k]});
    }
  }

  Forest forest;

 private:
  Link find(int64_t tree, int64_t id) const {
    const auto found = links_.find({tree, id});
    require(found != links_.end(), "tree ", tree, " has no node ", id);
    return found->second;
  }

  void read_nodes(NodeContext& node) {
    const std::vector<Mode> modes = named_modes(node);
    const auto column = [&](const char* name) { return ints_of_length(node, name, modes.size()); };
    const Ints trees = column("nodes_treeids");
    const Ints ids = column("nodes_nodeids");
    std::set<int64_t> rooted;
    int64_t branches = 0;
    for (size_t k = 0; k < modes.size(); ++k) {
      const Link link = modes[k] == Mode::Leaf ? Link{std::ssize(forest.leaves), true} : Link{branches++};
      require(links_.emplace(std::pair(trees[k], ids[k]), link).second, "tree ", trees[k], " has two nodes ", ids[k]);
      if (link.to_leaf) forest.leaves.emplace_back();
      if (rooted.insert(trees[k]).second) forest.roots.push_back(link);
    }

    if (node.opset() >= 3) node.ignore("nodes_hitrates_as_tensor");
    const Ints if_true = column("nodes_truenodeids");
    const Ints if_false = column("nodes_falsenodeids");
    const Reals thresholds = of_length(list_or_tensor(node, "nodes_values"), modes.size(), "nodes_values");
    for (auto [k, branch] : llvm::enumerate(read_tests(node, modes, thresholds))) {
      if (modes[k] == Mode::Leaf) continue;
      branch.if_true = find(trees[k], if_true[k]);
      branch.if_false = find(trees[k], if_false[k]);
      forest.branches.push_back(std::move(branch));
    }
  }

  std::map<std::pair<int64_t, int64_t>, Link> links_;
};

Array aggregated(const Forest& forest, const Array& x, Aggregate how) {
  if (how >= Aggregate::Min) return forest_scores(forest, x, how == Aggregate::Min ? ScalarOp::Min : ScalarOp::Max);
  const Array sums = forest_scores(forest, x, ScalarOp::Add);
  return how == Aggregate::Average ? sums / static_cast<double>(forest.roots.size()) : sums;
}

Array plus_base(const Array& scores, const Reals& base) {
  const int64_t columns = scores.size(1).constant();
  return base.empty() ? scores : scores + table_like(scores, {columns}, of_length(base, columns, "base_values"));
}

Array regressor(NodeContext& node) {
  const Forest forest = NumberedTrees(node, "target_", node.integer("n_targets")).forest;
  const int how = node.choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"});
  const Array scores = aggregated(forest, feature_rows(node), static_cast<Aggregate>(how < 2 ? 1 - how : how));
  return transformed(plus_base(scores, list_or_tensor(node, "base_values")), post_transform_of(node)).cast(DType::F32);
}

/// With two classes, converters give weights for one only, usually numbered 0, and mean the second by it. They are
/// probabilities if none is negative, and otherwise margins.
Arrays classifier(NodeContext& node) {
  const Classes classes(node, "classlabels_int64s");
  Forest forest = NumberedTrees(node, "class_", classes.count()).forest;
  std::set<int64_t> scored;
  bool probabilities = true;
  for (const auto& votes : forest.leaves) {
    for (const Forest::Vote& vote : votes) {
      scored.insert(vote.target);
      probabilities &= vote.weight >= 0;
    }
  }
  const bool binary = classes.count() == 2 && scored.size() == 1;
  Reals base = list_or_tensor(node, "base_values");
  if (binary && scored.contains(0) && base.size() < 2) forest.targets = 1;
  if (forest.targets == 2 && base.size() == 1) base.push_back(0);

  const Array scores = plus_base(forest_scores(forest, feature_rows(node), ScalarOp::Add), base);
  const Array chosen =
      binary ? less(probabilities ? 0.5 : 0, scores.pick(1, *scored.begin())) : arg_extreme(ScalarOp::Max, scores, 1);
  const PostTransform transform = post_transform_of(node);
  if (forest.targets == classes.count()) return classes.outputs(chosen, transformed(scores, transform));
  return classes.outputs(chosen, transformed_pair(scores, transform, probabilities ? 1 : 0));
}

template <class Code>
Code coded(double code, Code last, const char* name) {
  require(code >= 0 && code <= static_cast<int>(last), "attribute '", name, "' has an unknown code");
  return static_cast<Code>(code);
}

/// The sets follow each other in the order of their nodes, each ended by NaN.
void read_sets(NodeContext& node, const std::vector<Mode>& modes, std::vector<Forest::Branch>& branches) {
  const Reals members = numbers_in(node, "membership_values");
  auto next = members.begin();
  for (auto [mode, branch] : llvm::zip(modes, branches)) {
    if (mode != Mode::Member) continue;
    require(next != members.end(), "attribute 'membership_values' has too few sets");
    const auto end = std::find_if(next, members.end(), [](double member) { return std::isnan(member); });
    branch.values.assign(next, end);
    next = end == members.end() ? end : end + 1;
  }
  require(next == members.end(), "attribute 'membership_values' has too many sets");
}

Forest read_ensemble(NodeContext& node) {
  std::vector<Mode> modes;
  for (const double code : numbers_in(node, "nodes_modes")) modes.push_back(coded(code, Mode::Member, "nodes_modes"));
  Forest forest{.targets = node.integer("n_targets")};
  forest.branches = read_tests(node, modes, of_length(numbers_in(node, "nodes_splits"), modes.size(), "nodes_splits"));
  read_sets(node, modes, forest.branches);
  for (const std::string side : {"true", "false"}) {
    const Ints positions = ints_of_length(node, cat("nodes_", side, "nodeids"), modes.size());
    const Ints leaves = ints_of_length(node, cat("nodes_", side, "leafs"), modes.size());
    for (auto [k, branch] : llvm::enumerate(forest.branches)) {
      (side == "true" ? branch.if_true : branch.if_false) = {positions[k], leaves[k] != 0};
    }
  }
  for (const int64_t root : node.ints("tree_roots")) forest.roots.push_back({root});
  const Reals weights = numbers_in(node, "leaf_weights");
  for (const auto& [k, target] : llvm::enumerate(ints_of_length(node, "leaf_targetids", weights.size()))) {
    forest.leaves.push_back({{target, weights[k]}});
  }
  return forest;
}

Array ensemble(NodeContext& node) {
  const auto option = [&]<class Code>(const char* name, int64_t fallback, Code last) {
    return coded(static_cast<double>(node.integer(name, fallback)), last, name);
  };
  const Array x = feature_rows(node);
  const Array scores = aggregated(read_ensemble(node), x, option("aggregate_function", 1, Aggregate::Max));
  return transformed(scores, option("post_transform", 0, PostTransform::Probit)).cast(node.input(0).dtype());
}

}  // namespace

Operators ml_tree_operators() {
  return {
      {"TreeEnsemble", 5, ensemble},
      {"TreeEnsembleClassifier", 1, classifier},
      {"TreeEnsembleRegressor", 1, regressor},
  };
}

}  // namespace ingot::frontend
