// Casts to and from every narrow type, in emitted code against the evaluator.
#include <gtest/gtest.h>

#include "driver/harness.h"
#include "ir/arithmetic.h"
#include "ir/builder.h"
#include "ir/evaluate.h"
#include "passes/pipeline.h"

namespace ingot {
namespace {

Graph all_casts(const std::vector<Tensor>& inputs) {
  Graph graph;
  Builder b(graph.body);
  Values& results = graph.body.results;
  for (const Tensor& input : inputs) {
    graph.input_names.push_back(name_of(input.dtype()));
    const Value x = graph.body.add_argument(input.type());
    for (DType to = DType::F16; to <= DType::U2; to = static_cast<DType>(static_cast<int>(to) + 1)) {
      const Value narrow = b.cast(x, to);
      const Value filled = b.select(b.map(ScalarOp::Equal, {x, b.like(x, 3)}), b.scalar(to, 1), narrow);
      results.insert(results.end(), {narrow, b.cast(filled, x->dtype)});
    }
  }
  for (size_t k = 0; k < results.size(); ++k) graph.output_names.push_back(cat("y", k));
  return graph;
}

TEST(NarrowTypes, ConvertAsInTheEvaluator) {
  // Every half, which has the ties of the smaller formats. The last few are left off, to end inside a vector.
  Tensor halves(DType::F16, {65531});
  uint16_t code = 0;
  for (uint16_t& element : halves.mutable_elements<uint16_t>()) element = code++;
  const std::vector<Tensor> inputs = {cast_elements(halves, DType::F32), cast_elements(halves, DType::I64)};

  const Target& target = target_named("native");
  EmittedModel model{"casts", run_pipeline(all_casts(inputs), {.target = target})};
  model.files = emit_cpp(model.program, {model.name, target});
  Words flags = {"-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror"};
  flags.insert(flags.end(), target.flags.begin(), target.flags.end());
  const std::vector<NamedTensor> got = Harness({model}, flags).run(0, inputs);
  const std::vector<Tensor> expected = evaluate(all_casts(inputs), inputs);
  for (size_t k = 0; k < got.size(); ++k) EXPECT_TRUE(got[k].tensor == expected[k]) << got[k].name;
}

}  // namespace
}  // namespace ingot
