// Kernels that are large enough to run in stages, against the evaluator.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "driver/compare.h"
#include "ir/builder.h"
#include "ir/text.h"
#include "tests/emitted/against_evaluator.h"
#include "tests/support/masked_attention.h"
#include "tests/support/random_contractions.h"

namespace ingot {
namespace {

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed), b_(graph_.body) {}

  Graph run() {
    const int64_t rank = one_of({1, 1, 2, 2, 2, 3}), groups = one_of({1, 1, 1, 2});
    const int64_t channels = one_of({16, 24, 35, 48}), filters = one_of({channels, channels, 32, 41});
    Shape input = {size(one_of({1, 1, 2, 3})), groups * channels}, result = {input[0], groups * filters};
    Shape extents = {channels};
    Access signal{{axes_of(result)[0], floor_div(axes_of(result)[1], filters) * channels + counter("r0", channels)}};
    for (int64_t k = 0; k < rank; ++k) add_window(rank, input, result, extents, signal);

    Shape shape = extents;
    shape.insert(shape.begin(), result[1]);
    Access weights{reduction_axes_of(extents)};
    weights.index.insert(weights.index.begin(), axes_of(result)[1]);
    const Value x = add_input(input);
    Value y = b_.contract(x, b_.constant(noise(to_ints(shape))), result, extents, signal, weights);
    if (pick(2) == 0) y = b_.add(y, input == result ? x : add_input(result));
    if (pick(2) == 0) y = b_.map(ScalarOp::Max, {y, b_.like(y, 0)});
    graph_.body.results = {y};
    graph_.output_names = {"y"};
    return std::move(graph_);
  }

 private:
  int64_t pick(int64_t count) { return static_cast<int64_t>(random_() % count); }
  int64_t one_of(const Ints& values) { return values[pick(std::ssize(values))]; }

  IndexExpr size(int64_t most) {
    if (most < 2 || !graph_.sizes.empty() || pick(6) > 0) return most;
    return graph_.sizes.emplace_back(Size{"n", "$n", {(most + 1) / 2, most}}).variable();
  }

  void add_window(int64_t rank, Shape& input, Shape& result, Shape& extents, Access& signal) {
    const int64_t taps = rank == 1 ? one_of({3, 5, 8, 13, 21}) : one_of({3, 3, 3, rank == 2 ? 5 : 2, 1});
    const int64_t stride = taps > 4 ? one_of({1, 1, 2}) : 1, dilation = stride == 1 ? one_of({1, 1, 2, 3}) : 1;
    const int64_t span = (taps - 1) * dilation, before = one_of({0, span / 2, span / 2, span});
    const int64_t after = one_of({0, span - before, span - before});
    const int64_t length = span + (rank == 1 ? 300 + pick(900) : rank == 2 ? 14 + pick(30) : 6 + pick(6));
    const IndexExpr extent = input.emplace_back(size(length));
    result.push_back(floor_div(extent + before + after - span - 1, stride) + 1);
    extents.emplace_back(taps);
    signal.index.push_back(axes_of(result).back() * stride + reduction_axes_of(extents).back() * dilation - before);
    signal.keep_within(signal.index.back(), extent);
  }

  // Half of them are given with their channels last.
  Value add_input(Shape shape) {
    graph_.input_names.push_back(cat("x", graph_.input_names.size()));
    if (pick(2) == 0) return graph_.body.add_argument({DType::F32, shape});
    std::swap(shape[1], shape.back());
    Ints order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[1], order.back());
    return b_.transpose(graph_.body.add_argument({DType::F32, shape}), order);
  }

  Tensor noise(const Ints& shape) {
    Tensor tensor(DType::F32, shape);
    for (float& element : tensor.mutable_elements<float>()) element = static_cast<float>(pick(2001) - 1000) / 1000;
    return tensor;
  }

  std::mt19937 random_;
  Graph graph_;
  Builder b_;
};

using Inputs = std::function<std::vector<Tensor>(const Graph&)>;

// Gives the share of the graphs that have stages. Only those are run.
double check_staged(const std::vector<uint32_t>& all, const std::function<Graph(uint32_t)>& make,
                    const Inputs& inputs_for = {}) {
  const Target& target = target_named("native");
  std::vector<EmittedModel> models;
  std::vector<uint32_t> staged;
  for (const uint32_t seed : all) {
    PipelineOptions options{target};
    Graph graph = make(seed);
    if (graph.body.arguments.back()->shape == graph.body.results[0]->shape)
      options.in_place = {{graph.input_names.back(), graph.output_names[0]}};
    EmittedModel model = emit_model(std::move(graph), cat("seed", seed), options);
    if (llvm::all_of(model.program.kernels(), [](const Kernel* kernel) { return kernel->stages.empty(); })) continue;
    models.push_back(std::move(model));
    staged.push_back(seed);
  }
  Words flags = strict_flags();
  llvm::append_range(flags, target.flags);
  const Harness harness(models, flags);
  for (size_t k = 0; k < staged.size(); ++k) {
    const Graph graph = make(staged[k]);
    const std::vector<Tensor> inputs = inputs_for ? inputs_for(graph) : random_inputs(graph, staged[k]);
    const Comparison result = compare_tensors(harness.run(k, inputs)[0].tensor, evaluate(graph, inputs)[0], 2e-5);
    EXPECT_TRUE(result.matches) << "seed " << staged[k] << ": " << result.summary << print_program(models[k].program);
  }
  return static_cast<double>(staged.size()) / static_cast<double>(all.size());
}

TEST(Stages, WinogradStaysCloseToTheDirectSums) {
  EXPECT_GE(check_staged(seeds(10), [](uint32_t seed) { return Generator(seed).run(); }), 0.3);
}

TEST(Stages, AttentionIsAsEvaluated) { EXPECT_EQ(check_staged(seeds(5), random_long_attention), 1); }

TEST(Stages, AttentionKeepsNanAndInfinity) {
  EXPECT_EQ(check_staged({0, 1}, [](uint32_t seed) { return masked_attention(900, seed == 1); }, extreme_masks), 1);
}

// Narrow vectors copy a head's keys and values once for all its blocks, and each thread has a copy of its own.
TEST(Stages, HeadsDoNotSeeEachOthersCopies) {
  const auto heads = [] {
    return parse_graph(R"(ingot-ir 1
size $n in 256..400 "n"
input %q: f32[$n, 5, 32] "q"
input %k: f32[$n, 5, 32] "k"
input %v: f32[$n, 5, 32] "v"
%s: f32[5, $n, $n] = contract over [32] %q[i1, i0, r0], %k[i2, i0, r0]
%m: f32[5, $n, 1] = reduce max over [$n] %s[i0, i1, r0]
%c: f32[5, $n, $n] = sub %s, %m
%e: f32[5, $n, $n] = exp %c
%t: f32[5, $n, 1] = reduce add over [$n] %e[i0, i1, r0]
%p: f32[5, $n, $n] = div %e, %t
%y: f32[5, $n, 32] = contract over [$n] %p[i0, i1, r0], %v[r0, i0, i2]
output %y "y"
)",
                       "heads");
  };
  std::vector<EmittedModel> models;
  for (const int threads : {1, 3}) {
    PipelineOptions options{target_named("portable")};
    options.target.threads = threads;
    models.push_back(emit_model(heads(), cat("m", threads), options));
  }
  EXPECT_THAT(models[1].files, testing::Contains(testing::Field(&SourceFile::text, testing::HasSubstr("served["))));
  const Harness harness(models, strict_flags());
  for (const uint32_t seed : seeds(2)) {
    const std::vector<Tensor> inputs = random_inputs(heads(), seed);
    const Tensor alone = harness.run(0, inputs)[0].tensor;
    const Comparison result = compare_tensors(alone, evaluate(heads(), inputs)[0], 2e-5);
    EXPECT_TRUE(result.matches) << result.summary;
    EXPECT_TRUE(harness.run(1, inputs)[0].tensor == alone);
  }
}

// The size has the name that the outermost loop over blocks would get.
TEST(Stages, PanelsCoverRunTimeSizes) {
  const auto product = [](uint32_t) {
    return parse_graph(R"(ingot-ir 1
size $block0 in 500..640 "block0"
input %a: f32[2, 480, 520] "a"
input %b: f32[2, 520, $block0] "b"
%y: f32[2, 480, $block0] = contract over [520] %a[i0, i1, r0], %b[i0, r0, i2]
output %y "y"
)",
                       "product");
  };
  EXPECT_EQ(check_staged({0}, product), 1);
}

}  // namespace
}  // namespace ingot
