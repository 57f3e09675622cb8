// Holds emitted code to what the evaluator makes of the graph as it was read, before any pass.
#pragma once

#include "driver/compare.h"
#include "driver/harness.h"
#include "passes/pipeline.h"

namespace ingot {

/// The outputs of each of a run of calls.
using StepOutputs = std::vector<std::vector<NamedTensor>>;

/// The graphs must outlive it, and the verdicts on it.
struct Subject {
  const Graph* graph;
  Steps steps;
  PipelineOptions options;
  double tolerance = 1e-4;
  /// If set, it is evaluated in place of `graph`, which has the user's C++ for some of its nodes.
  const Graph* stand_in = nullptr;
  unsigned time_limit = kBoardTimeLimit;

  const Graph& evaluated() const { return stand_in != nullptr ? *stand_in : *graph; }
};

/// A tensor that the emitted code gets wrong, although all that it is computed from is right.
struct Divergence {
  Value value;  ///< Of the evaluated graph.
  size_t step;
  Ints trips;  ///< Of the loops around it, outermost first.
  std::string summary;
  std::vector<std::string> sources;  ///< The model's nodes that lead to it from tensors that were seen to be right.
};

struct Verdict {
  /// Also if outputs differ only because the model amplifies rounding: no tensor then diverges.
  bool passes = false;
  std::string failure;  ///< Why there are no outputs: the code could not be planned, or crashed, or gave an error.
  std::vector<std::pair<std::string, Comparison>> outputs;
  std::optional<Divergence> first;
  std::string not_found;  ///< Why there is no first divergence, although outputs differ.
};

class Checker {
 public:
  /// Evaluates the graph. Throws if that fails.
  explicit Checker(Subject subject);

  const Subject& subject() const { return subject_; }
  /// Compiles, builds and runs the graph. Throws only if the source does not build.
  Verdict check() const { return check(subject_.options); }
  /// Outputs that differ just as `known_wrong` did are not looked into again.
  Verdict check(const PipelineOptions& options, const Verdict* known_wrong = nullptr) const;
  /// For code that has been built with the subject's options. `run` makes its calls, or throws.
  Verdict judge(const std::function<StepOutputs()>& run) const { return judge(run, subject_.options, nullptr); }

 private:
  Verdict judge(const std::function<StepOutputs()>& run, const PipelineOptions& options,
                const Verdict* known_wrong) const;

  Subject subject_;
  Steps expected_;
};

}  // namespace ingot
