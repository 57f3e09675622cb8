// Builds seeded graphs into one program, and compares what each gives with the evaluator.
#pragma once

#include <gtest/gtest.h>

#include "driver/harness.h"
#include "ir/evaluate.h"
#include "passes/ram.h"
#include "tests/support/random_graph.h"

namespace ingot {

/// On a board, the stack must also keep within what `--max-ram` allows for it.
inline void expect_as_evaluated(const std::vector<uint32_t>& all, Graph (*make)(uint32_t seed),
                                const std::function<PipelineOptions(uint32_t seed)>& options_for, const Words& flags,
                                const Board* board) {
  std::vector<EmittedModel> models;
  Ints stacks;
  for (const uint32_t seed : all) {
    const PipelineOptions options = options_for(seed);
    EmittedModel& model = models.emplace_back(EmittedModel{cat("seed", seed), run_pipeline(make(seed), options)});
    model.files = emit_cpp(model.program, {model.name, options.target});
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

}  // namespace ingot
