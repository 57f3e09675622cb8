#include "driver/checking/trace.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "driver/checking/rounding.h"
#include "driver/job.h"
#include "driver/progress.h"
#include "frontend/stream/copier.h"
#include "ir/evaluate_steps.h"
#include "ir/uses.h"
#include "passes/probes.h"
#include "passes/watchers.h"

namespace ingot {
namespace {

constexpr int64_t kMostTracedBytes = int64_t{1} << 30;

/// The live values of each type that each of the model's nodes makes, in order.
std::map<std::string, Values> values_by_node(const Graph& graph) {
  const std::unordered_set<const Node*> dead = dead_nodes(graph);
  std::map<std::string, Values> found;
  for_each_node(graph.body, [&](const Node& node) {
    if (node.op == Op::Const || dead.contains(&node)) return;
    for (const Value result : node.result_values()) found[cat(*result, join(node.sources))].push_back(result);
  });
  return found;
}

// Where one graph has the user's C++ for a node, only that node's result is in both.
std::unordered_map<Value, Values> counterparts(const Graph& compiled, const Graph& evaluated) {
  std::map<std::string, Values> others = values_by_node(evaluated);
  std::unordered_map<Value, Values> origins;
  for (const auto& [key, values] : values_by_node(compiled)) {
    const Values& same = others[key];
    for (const auto& [value, origin] : llvm::zip(llvm::reverse(values), llvm::reverse(same))) {
      origins[value] = {origin};
      if (values.size() != same.size()) break;
    }
  }
  return origins;
}

struct Trace {
  std::unordered_map<Value, Probe> probes;
  StepOutputs outputs;
};

Trace run_probed(const Subject& subject, PipelineOptions options, size_t steps) {
  Graph graph = frontend::Copier().copy(*subject.graph);
  Lineage lineage(counterparts(graph, subject.evaluated()));
  options.dump = nullptr;
  add_watcher(options, [&](const char*, const Graph* now, const Program*) {
    if (now != nullptr) lineage.pruned(*now);
  });
  Program program = run_pipeline(std::move(graph), options);
  Trace trace;
  int64_t bytes = 1;
  for (const Probe& probe : add_probes(program, lineage, options)) {
    for (const Value origin : probe.origins) trace.probes.emplace(origin, probe);
    bytes += program.buffers[program.outputs[probe.output]].bytes();
  }
  const int64_t count = std::clamp<int64_t>(kMostTracedBytes / bytes, 1, static_cast<int64_t>(steps));
  trace.outputs = build_program(std::move(program), options.target, subject.time_limit)
                      .run_steps(0, {subject.steps.begin(), subject.steps.begin() + count});
  return trace;
}

/// One time that a tensor is computed.
struct Sighting {
  Value value;
  size_t step;
  Ints trips;

  bool operator<(const Sighting& other) const {
    return std::tuple(step, trips, std::bit_cast<uintptr_t>(value)) <
           std::tuple(other.step, other.trips, std::bit_cast<uintptr_t>(other.value));
  }
};

struct Suspect {
  Tensor got, expected;
  double allowed;
  std::vector<Tensor> also_right;
};

class Examiner {
 public:
  Examiner(const Subject& subject, Trace trace)
      : subject_(subject), graph_(subject.evaluated()), trace_(std::move(trace)) {}

  std::optional<Divergence> run(const StepOutputs& got) {
    const Steps outputs = replay(0, std::bind_front(&Examiner::examine, this));
    for (const int direction : {-1, 1}) {
      if (!order_.empty()) replay(direction, std::bind_front(&Examiner::excuse, this));
    }
    for (const Sighting& sighting : order_) {
      const Suspect& suspect = suspects_.at(sighting);
      const Tensor nearest = nearest_between(suspect.got, suspect.expected, suspect.also_right, suspect.allowed);
      if (const Comparison compared = compare_within(suspect.got, nearest, suspect.allowed); !compared.matches)
        return Divergence{sighting.value, sighting.step, sighting.trips, compared.summary, sources_of(sighting.value)};
    }
    require(outputs.size() == got.size(), "none does in the first ", outputs.size(), " steps, and more do not fit");
    for (const auto& [given, replayed] : llvm::zip(got, outputs)) {
      for (const auto& [output, right] : llvm::zip(given, replayed)) {
        require(compare_within(output.tensor, right, allowed_error(right, subject_.tolerance)).matches,
                "all that were copied out are right, so the fault comes after them, or goes away with the copies");
      }
    }
    return std::nullopt;
  }

 private:
  using See = std::function<void(const Sighting&, const Tensor& got, const Tensor& expected)>;

  /// Evaluates with the emitted code's tensors in place of the evaluator's own, once `see` has had both.
  Steps replay(int nudge_direction, const See& see) {
    Nudger nudger(graph_, nudge_direction * subject_.tolerance / 10);
    const Steps steps(subject_.steps.begin(), subject_.steps.begin() + std::ssize(trace_.outputs));
    const auto take_emitted = [&](size_t step, Value value, Tensor& tensor, const Bindings& symbols) {
      const auto found = trace_.probes.find(value);
      if (found == trace_.probes.end()) return;
      const Probe& probe = found->second;
      const std::optional<Tensor> got = probe.read(trace_.outputs[step][probe.output].tensor, tensor.type(), symbols);
      if (!got) return;
      Ints trips;
      for (const Axis& loop : probe.loops) trips.push_back(symbols.at(loop.name).constant());
      see({value, step, trips}, *got, tensor);
      tensor = *got;
    };
    const auto observer = [&](size_t step, Value value, Tensor& tensor, const Bindings& symbols) {
      if (nudge_direction != 0) tensor = nudger.nudge(value, tensor, symbols);
      take_emitted(step, value, tensor, symbols);
      nudger.see(value, tensor);
    };
    try {
      return evaluate_steps(graph_, steps, observer);
    } catch (const Error&) {
      if (order_.empty()) throw;
      return {};  // A wrong index or size has been met, and is among the suspects.
    }
  }

  // A quiet step is measured against the louder ones before it.
  void examine(const Sighting& sighting, const Tensor& got, const Tensor& evaluated) {
    const Tensor expected = settle_masked(got, evaluated, subject_.tolerance);
    double& allowed = allowed_[sighting.value];
    allowed = std::max(allowed, allowed_beside_masks(evaluated, subject_.tolerance));
    if (compare_within(got, expected, allowed).matches) return;
    if (suspects_.emplace(sighting, Suspect{got, expected, allowed}).second) order_.push_back(sighting);
  }

  void excuse(const Sighting& sighting, const Tensor& got, const Tensor& expected) {
    const auto suspect = suspects_.find(sighting);
    if (suspect != suspects_.end() && suspect->second.got == got) suspect->second.also_right.push_back(expected);
  }

  std::vector<std::string> sources_of(Value wrong) const {
    std::unordered_set<const Node*> between;
    for (Values open = {wrong}; !open.empty();) {
      const Value value = open.back();
      open.pop_back();
      if (value->node == nullptr || value->node->op == Op::Const || (value != wrong && trace_.probes.contains(value)))
        continue;
      if (between.insert(value->node).second) llvm::append_range(open, values_read(*value->node));
    }
    std::vector<std::string> sources;
    for_each_node(graph_.body, [&](const Node& node) {
      if (between.contains(&node)) add_sources(sources, node.sources);
    });
    return sources;
  }

  const Subject& subject_;
  const Graph& graph_;
  const Trace trace_;
  std::unordered_map<Value, double> allowed_;
  std::map<Sighting, Suspect> suspects_;
  std::vector<Sighting> order_;
};

}  // namespace

std::optional<Divergence> first_divergence(const Subject& subject, const PipelineOptions& options,
                                           const StepOutputs& got) {
  const Progress progress("comparing tensor by tensor");
  return Examiner(subject, run_probed(subject, options, got.size())).run(got);
}

Harness build_program(Program program, const Target& target, unsigned time_limit) {
  std::vector<EmittedModel> models(1);
  models[0] = {"model", std::move(program)};
  models[0].files = emit_cpp(models[0].program, {"model", target});
  return build_for(target, std::move(models), time_limit);
}

}  // namespace ingot
