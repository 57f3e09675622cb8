// Builds seeded graphs into one program, and compares what each gives with the evaluator.
#pragma once

#include <gtest/gtest.h>
#include <llvm/ADT/STLExtras.h>

#include <array>

#include "driver/harness.h"
#include "ir/evaluate.h"
#include "passes/ram.h"
#include "tests/support/random_graph.h"
#include "tests/support/random_stream.h"

namespace ingot {

inline Words strict_flags() { return {"-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror"}; }

inline EmittedModel emit_model(Graph graph, const std::string& name, const PipelineOptions& options) {
  EmittedModel model{name, run_pipeline(std::move(graph), options)};
  model.files = emit_cpp(model.program, {name, options.target});
  return model;
}

/// Some graphs go unoptimized, some lose one pass, and some work in the caller's buffer.
inline PipelineOptions varied_options(const Graph& graph, const Target& target, uint32_t seed) {
  PipelineOptions options{.target = target, .optimize = seed % 11 != 0};
  const std::vector<PassInfo> passes = optional_passes();
  if (seed % 5 == 0) options.disabled = {passes[seed / 5 % passes.size()].name};
  if (element_count(graph.body.results[0]->shape) == element_count(graph.body.arguments[0]->shape) && seed % 2 == 0) {
    options.in_place = {{graph.input_names[0], graph.output_names[0]}};
  }
  return options;
}

/// On a board, the stack must also keep within what `--max-ram` allows for it.
inline void expect_as_evaluated(const std::vector<uint32_t>& all, Graph (*make)(uint32_t seed),
                                const std::function<PipelineOptions(uint32_t seed)>& options_for, const Words& flags,
                                const Board* board) {
  std::vector<EmittedModel> models;
  Ints stacks;
  for (const uint32_t seed : all) {
    const PipelineOptions options = options_for(seed);
    const EmittedModel& model = models.emplace_back(emit_model(make(seed), cat("seed", seed), options));
    stacks.push_back(ram_of(model.program, options.target).stack);
  }
  const Harness harness(models, flags, board);
  for (size_t k = 0; k < all.size(); ++k) {
    const Graph graph = make(all[k]);
    const std::vector<Tensor> inputs = random_inputs(graph, all[k]);
    try {
      std::vector<Tensor> got;
      for (const NamedTensor& output : harness.run(k, inputs)) got.push_back(output.tensor);
      const std::string wrong = differences(got, evaluate(graph, inputs));
      require(wrong.empty(), wrong);
      const int64_t used = board != nullptr && stacks[k] > 0 ? harness.count(k, {inputs}).stack_bytes : 0;
      require(used <= stacks[k], "it used ", used, " bytes of stack, not ", stacks[k], "\n");
    } catch (const Error& error) {
      ADD_FAILURE() << "seed " << all[k] << ": " << error.what() << print_program(models[k].program);
    }
  }
}

inline void expect_random_streams_match(const Target& target, uint32_t count, Words flags) {
  llvm::append_range(flags, strict_flags());
  if (runs_here(target)) flags.insert(flags.end(), target.flags.begin(), target.flags.end());
  constexpr std::array kPasses = {"split-state", "ring-buffers", "mirror-rings", "simplify-views", "fuse-kernels"};
  std::vector<EmittedModel> models;
  for (const uint32_t seed : seeds(count)) {
    PipelineOptions options{.target = target, .optimize = seed % 11 != 10};
    if (seed % 4 == 3) options.disabled = {kPasses[seed / 4 % kPasses.size()]};
    models.push_back(emit_model(random_stream(seed).graph, cat("seed", seed), options));
  }
  const Harness harness(models, flags);
  for (size_t k = 0; k < models.size(); ++k) {
    const uint32_t seed = seeds(count)[k];
    const Graph graph = random_stream(seed).graph;
    const Steps steps = random_steps(graph, seed, 45), expected = evaluate_steps(graph, steps);
    const auto outputs = harness.run_steps(k, steps);
    for (size_t step = 0; step < steps.size(); ++step) {
      std::vector<Tensor> got;
      for (const NamedTensor& output : outputs[step]) got.push_back(output.tensor);
      ASSERT_EQ(differences(got, expected[step]), "") << "seed " << seed << ", step " << step << "\n"
                                                      << print_program(models[k].program);
    }
  }
}

}  // namespace ingot
