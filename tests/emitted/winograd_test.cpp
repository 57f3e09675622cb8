// Convolutions that are large enough for Winograd's method, against the evaluator.
#include <numeric>
#include <random>

#include "driver/compare.h"
#include "ir/builder.h"
#include "tests/emitted/against_evaluator.h"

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

TEST(Winograd, StaysCloseToTheDirectSums) {
  std::vector<EmittedModel> models;
  std::vector<uint32_t> staged;
  const std::vector<uint32_t> all = seeds(10);
  for (const uint32_t seed : all) {
    PipelineOptions options{target_named("native")};
    Graph graph = Generator(seed).run();
    if (graph.body.arguments.back()->shape == graph.body.results[0]->shape)
      options.in_place = {{graph.input_names.back(), "y"}};
    EmittedModel model{cat("seed", seed), run_pipeline(std::move(graph), options)};
    if (std::ranges::all_of(model.program.kernels(), [](const Kernel* kernel) { return kernel->stages.empty(); }))
      continue;
    model.files = emit_cpp(model.program, {model.name, options.target});
    models.push_back(std::move(model));
    staged.push_back(seed);
  }
  EXPECT_GE(2 * staged.size(), all.size());

  const Harness harness(models, {"-march=native", "-Wall", "-Wextra", "-Wconversion", "-Werror"});
  for (size_t k = 0; k < staged.size(); ++k) {
    const Graph graph = Generator(staged[k]).run();
    const std::vector<Tensor> inputs = random_inputs(graph, staged[k]);
    const Comparison result = compare_tensors(harness.run(k, inputs)[0].tensor, evaluate(graph, inputs)[0], 2e-5);
    EXPECT_TRUE(result.matches) << "seed " << staged[k] << ": " << result.summary << print_program(models[k].program);
  }
}

}  // namespace
}  // namespace ingot
