#include "tests/random/shrink.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include "frontend/stream/copier.h"
#include "ir/evaluate_steps.h"
#include "ir/uses.h"
#include "ir/verify.h"
#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

/// Few enough that a build is quick, and enough that one of them is likely to fail.
constexpr size_t kCandidatesPerBuild = 8;

/// Every edit makes this less, so shrinking ends.
auto bulk_of(const Trial& trial) {
  const PipelineOptions& options = trial.options;
  const size_t flags = options.disabled.size() + options.in_place.size() + (options.max_ram ? 1 : 0) +
                       (options.ports_in_arena ? 1 : 0) + (options.optimize ? 0 : 1) + options.target.threads;
  return std::tuple(count_nodes(*trial.graph), trial.graph->output_names.size(), trial.steps.size(), flags);
}

/// A copy of a trial, to edit. Its methods take the original's values.
class Draft {
 public:
  explicit Draft(const Trial& original) : trial_(original), graph_(copier_.copy(*original.graph)) {}

  /// The value alone, and the states.
  void end_at(Value value) {
    for (size_t k = graph_.output_names.size(); k-- > 0;) {
      if (!graph_.is_state_output(graph_.output_names[k])) drop_output(k);
    }
    graph_.output_names.emplace_back("y");
    graph_.body.results.push_back(copier_.values.at(value));
  }

  void drop_output(size_t k) {
    graph_.output_names.erase(graph_.output_names.begin() + std::ptrdiff_t(k));
    graph_.body.results.erase(graph_.body.results.begin() + std::ptrdiff_t(k));
  }

  void bypass(Value value, Value other) { replace(value, copier_.values.at(other)); }

  /// Puts one arm of a branch in its place.
  void take_arm(const Node& branch, size_t side) {
    auto& nodes = graph_.body.nodes;
    const auto place = std::ranges::find(nodes, copier_.values.at(branch.result())->node, &std::unique_ptr<Node>::get);
    Region arm = std::move((*place)->regions[side]);
    nodes.insert(place, std::move_iterator(arm.nodes.begin()), std::move_iterator(arm.nodes.end()));
    for (const auto& [result, given] : llvm::zip(branch.results, arm.results)) replace(result.get(), given);
  }

  /// Makes an input of the value, which holds what that did at each step.
  void start_at(Value value, const std::vector<Tensor>& seen) {
    std::string name = "cut";
    while (llvm::is_contained(graph_.input_names, name)) name += "_";
    graph_.input_names.push_back(name);
    replace(value, graph_.body.add_argument(*value));
    for (const auto& [step, tensor] : llvm::zip(trial_.steps, seen)) step.push_back(tensor);
  }

  /// Throws if the edits have left no valid graph.
  Trial finish() {
    drop_unread_states();
    erase_nodes(graph_.body, dead_nodes(graph_));
    drop_unread_symbols();
    drop_unread_inputs();
    std::erase_if(trial_.options.in_place, [&](const auto& pair) {
      return !llvm::is_contained(graph_.input_names, pair.first) ||
             !llvm::is_contained(graph_.output_names, pair.second);
    });
    require(graph_.output_names.size() > graph_.states.size(), "there is no output");
    verify(graph_);
    trial_.graph = std::make_shared<Graph>(std::move(graph_));
    return trial_;
  }

 private:
  void replace(Value value, Value copy) { replace_uses(graph_.body, {{copier_.values.at(value), copy}}); }

  void drop_input(size_t k) {
    graph_.input_names.erase(graph_.input_names.begin() + std::ptrdiff_t(k));
    graph_.body.arguments.erase(graph_.body.arguments.begin() + std::ptrdiff_t(k));
  }

  void drop_unread_states() {
    erase_nodes(graph_.body, dead_nodes(graph_));
    const auto uses = count_uses(graph_);
    std::erase_if(graph_.states, [&](const State& state) {
      if (uses.contains(graph_.input(state.input))) return false;
      drop_input(llvm::find(graph_.input_names, state.input) - graph_.input_names.begin());
      drop_output(llvm::find(graph_.output_names, state.output) - graph_.output_names.begin());
      return true;
    });
  }

  // They are never dead code, since each checks a range.
  void drop_unread_symbols() {
    Names used;
    for_each_node(graph_.body, [&](const Node& node) { used.merge(symbols_used(node)); });
    std::unordered_set<const Node*> unread;
    for_each_node(graph_.body, [&](const Node& node) {
      if (node.op == Op::Symbol && !used.contains(node.symbol)) unread.insert(&node);
    });
    erase_nodes(graph_.body, unread);
    erase_nodes(graph_.body, dead_nodes(graph_));
  }

  bool alone_shows_a_size(Value input) const {
    return llvm::any_of(input->shape, [&](const IndexExpr& extent) {
      const auto shows = [&](const auto& other) { return llvm::is_contained(other->shape, extent); };
      return extent.is_variable() && llvm::count_if(graph_.body.arguments, shows) == 1;
    });
  }

  void drop_unread_inputs() {
    const auto uses = count_uses(graph_);
    auto position = static_cast<std::ptrdiff_t>(trial_.steps[0].size());
    for (size_t k = graph_.input_names.size(); k-- > 0;) {
      if (graph_.is_state_input(graph_.input_names[k])) continue;
      --position;
      const Value input = graph_.body.arguments[k].get();
      if (uses.contains(input) || alone_shows_a_size(input)) continue;
      drop_input(k);
      for (std::vector<Tensor>& step : trial_.steps) step.erase(step.begin() + position);
    }
  }

  Trial trial_;
  frontend::Copier copier_;
  Graph graph_;
};

class Candidates {
 public:
  explicit Candidates(const Trial& trial) : trial_(trial), graph_(*trial.graph) {}

  /// The smallest come first.
  std::vector<Trial> all() {
    with_fewer_options();
    with_fewer_steps();
    with_less_graph();
    std::erase_if(found_, [&](const Trial& other) { return bulk_of(other) >= bulk_of(trial_); });
    std::ranges::stable_sort(found_, {}, [](const Trial& trial) { return bulk_of(trial); });
    for (size_t k = 0; k < found_.size(); ++k) found_[k].name = cat("candidate_", k);
    return found_;
  }

 private:
  PipelineOptions& other_options() { return found_.emplace_back(trial_).options; }

  void with_fewer_options() {
    other_options().optimize = true;
    other_options().max_ram.reset();
    other_options().ports_in_arena = false;
    other_options().target.threads = 1;
    other_options().in_place.clear();
    for (const std::string& pass : trial_.options.disabled) other_options().disabled.erase(pass);
  }

  void with_fewer_steps() {
    const Steps& steps = trial_.steps;
    for (const std::ptrdiff_t count : std::set{std::ssize(steps) / 2, std::ssize(steps) - 1}) {
      if (count == 0) continue;
      found_.emplace_back(trial_).steps.resize(count);
      found_.emplace_back(trial_).steps.assign(steps.end() - count, steps.end());
    }
  }

  void edit(llvm::function_ref<void(Draft&)> change) {
    Draft draft(trial_);
    change(draft);
    try {
      found_.push_back(draft.finish());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is no candidate.
    }
  }

  void with_less_graph() {
    std::unordered_map<Value, std::vector<Tensor>> seen;
    evaluate_steps(graph_, trial_.steps,
                   [&](size_t, Value value, Tensor& tensor, const Bindings&) { seen[value].push_back(tensor); });
    for (const size_t k : llvm::seq(graph_.output_names.size())) edit([&](Draft& draft) { draft.drop_output(k); });
    for (const auto& node : graph_.body.nodes) {
      for (size_t side = 0; node->op == Op::If && side < 2; ++side)
        edit([&](Draft& draft) { draft.take_arm(*node, side); });
      for (const Value value : node->op == Op::Const ? Values{} : node->result_values()) {
        edit([&](Draft& draft) { draft.end_at(value); });
        if (is_plain(value->shape, graph_)) edit([&](Draft& draft) { draft.start_at(value, seen.at(value)); });
      }
    }
    for_each_node(graph_.body, [&](const Node& node) {
      for (const Value value : node.result_values()) {
        const auto same = llvm::find_if(node.inputs, [&](Value input) { return Type(*input) == *value; });
        if (same != node.inputs.end()) edit([&](Draft& draft) { draft.bypass(value, *same); });
      }
    });
  }

  const Trial& trial_;
  const Graph& graph_;
  std::vector<Trial> found_;
};

std::optional<Trial> first_that_fails(llvm::ArrayRef<Trial> candidates, Finding::Kind kind) {
  while (!candidates.empty()) {
    const std::vector<Trial> some = candidates.take_front(kCandidatesPerBuild);
    if (const Trial* same = one_that_is(kind, some)) return *same;
    candidates = candidates.drop_front(some.size());
  }
  return std::nullopt;
}

}  // namespace

Trial shrink(Trial trial, Finding::Kind kind) {
  if (kind == Finding::Kind::Invalid) return trial;
  const std::string name = trial.name;
  while (std::optional<Trial> smaller = first_that_fails(Candidates(trial).all(), kind)) trial = std::move(*smaller);
  trial.name = name;
  return trial;
}

int count_nodes(const Graph& graph) {
  int count = 0;
  for_each_node(graph.body, [&](const Node&) { ++count; });
  return count;
}

}  // namespace ingot
