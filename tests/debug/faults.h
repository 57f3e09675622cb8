// Plants faults from outside the compiler, by editing the IR that it lets a caller watch.
#pragma once

#include <gmock/gmock.h>
#include <llvm/ADT/STLExtras.h>

#include "driver/checking/describe.h"
#include "driver/checking/trace.h"
#include "driver/known_answer.h"
#include "ir/evaluate_steps.h"
#include "ir/text.h"
#include "passes/term_edits.h"

namespace ingot {

template <class Level>
void after_pass(PipelineOptions& options, const std::string& wanted, const std::function<void(Level&)>& spoil) {
  options.watch = [=](const char* pass, const Graph* graph, const Program* program) {
    const Level* level = std::get<const Level*>(std::tuple(graph, program));
    if (level != nullptr && pass == wanted) spoil(const_cast<Level&>(*level));
  };
}

/// Has the kernel store 1 too much.
inline void add_one(Kernel& kernel) {
  Term store = kernel.store();
  kernel.terms.pop_back();
  store.operands[0] =
      add_map(kernel, ScalarOp::Add, store.dtype, {store.operands[0], add_literal(kernel, store.dtype, 1)});
  kernel.add(store);
}

/// After the pass, spoils the kernels of that node for which `when` holds.
inline void spoil_kernels(PipelineOptions& options, const std::string& pass, const std::string& node,
                          const std::function<bool(const Kernel&, const Program&)>& when = nullptr) {
  after_pass<Program>(options, pass, [=](Program& program) {
    for (Kernel* kernel : program.all_kernels()) {
      if (llvm::is_contained(kernel->sources, node) && (!when || when(*kernel, program))) add_one(*kernel);
    }
  });
}

inline auto names(const char* node) {
  return testing::HasSubstr(cat("First tensor that diverges: the result of node \"", node, "\""));
}

/// Right code has no divergence, so each tensor is read from where it is.
inline void expect_all_seen_right(const Graph& graph, const Steps& steps, const PipelineOptions& options,
                                  uint32_t seed) {
  const Subject subject{&graph, steps, options};
  StepOutputs outputs;
  for (const std::vector<Tensor>& step : evaluate_steps(graph, steps)) {
    outputs.emplace_back();
    for (const Tensor& output : step) outputs.back().push_back({"", output});
  }
  try {
    const std::optional<Divergence> first = first_divergence(subject, options, outputs);
    EXPECT_FALSE(first) << "seed " << seed << ": " << describe_tensor(first->value, graph, {}) << first->summary;
  } catch (const Error& error) {
    ADD_FAILURE() << "seed " << seed << ": " << error.what();
  }
}

class PlantedFaults : public testing::Test {
 protected:
  // The many builds need not be fast code.
  void SetUp() override { choose_toolchain("", {"-O0"}); }
  void TearDown() override { choose_toolchain("", {}); }

  Subject subject_of(llvm::StringRef text) {
    graph = parse_graph(cat("ingot-ir 1\n", text), "test.ir");
    return {&graph, made_up_steps(graph), {.target = target_named("portable")}};
  }

  static std::string described(const Subject& subject, const Verdict& verdict) {
    return describe_verdict(verdict, subject, [] { return std::vector<NodeOutline>{}; });
  }

  static std::string checked(const Subject& subject) { return described(subject, Checker(subject).check()); }

  Graph graph;
};

/// The channels of `left`, `right` and `joined` move innermost, the first two lie in the third, and `soft` is in place.
constexpr const char* kBranches = R"(
input %x: f32[8, 6, 7] "x"
%n: f32[16, 8, 3] = iota mod(5 * i0 + 3 * i1 + i2, 7) - 3
%w: f32[16, 8, 3] = tanh %n
%m: f32[4, 32] = iota mod(i0 + 3 * i1, 5) - 2
%v: f32[4, 32] = tanh %m
%l: f32[16, 6, 5] = contract over [8, 3] %x[r0, i1, i2 + r1], %w[i0, r0, r1] from "conv"
%left: f32[16, 6, 5] = tanh %l from "left"
%right: f32[16, 6, 5] = contract over [8, 3] %x[7 - r0, i1, i2 + r1], %w[i0, r0, r1] from "right"
%joined: f32[32, 6, 5] = concat %left, %right along 0 from "joined"
%mixed: f32[4, 6, 5] = contract over [32] %joined[r0, i1, i2], %v[i0, r0] from "mixed"
%top: f32[] = reduce max over [4, 6, 5] %mixed[r0, r1, r2] from "top"
%soft: f32[4, 6, 5] = div %mixed, %top from "soft"
%y: f32[4, 6, 3] = reduce add over [3] %soft[i0, i1, i2 + r0] from "pool"
%z: f32[16, 4, 5] = reduce max over [3] %right[i0, i1 + r0, i2] from "other"
output %y "y"
output %z "z"
)";

}  // namespace ingot
