// Loops over run-time sizes have tiles for borders and remainders. Each must be right at the sizes where it appears.
#include <gmock/gmock.h>

#include "driver/compare.h"
#include "ir/builder.h"
#include "tests/emitted/against_evaluator.h"

namespace ingot {
namespace {

struct Sliding {
  IndexExpr batch, height, width;
  int64_t channels, taps = 3, stride = 1, dilation = 1;
  bool depthwise = false, channels_last = true;
};

const Size kBatch{"n", "$n", {1, 11}}, kHeight{"h", "$h", {1, 40}}, kWidth{"w", "$w", {1, 70}};

Graph convolution(const Sliding& layer) {
  Graph graph;
  Builder b(graph.body);
  for (const Size& size : {kBatch, kHeight, kWidth}) {
    if (llvm::is_contained({layer.batch, layer.height, layer.width}, size.variable())) graph.sizes.push_back(size);
  }
  const Shape image = {layer.batch, layer.height, layer.width, layer.channels};
  const Shape result = {layer.batch, ceil_div(layer.height, layer.stride), ceil_div(layer.width, layer.stride),
                        image[3]};
  const Shape extents = {layer.taps, layer.taps, layer.depthwise ? 1 : layer.channels};
  const Shape i = axes_of(result), r = reduction_axes_of(extents);
  Access signal{{i[0], 0, 0, layer.depthwise ? i[3] : r[2]}};
  for (const int k : {1, 2}) {
    signal.index[k] = i[k] * layer.stride + (r[k - 1] - layer.taps / 2) * layer.dilation;
    signal.keep_within(signal.index[k], image[k]);
  }
  const Value x =
      layer.channels_last
          ? graph.body.add_argument({DType::F32, image})
          : b.transpose(graph.body.add_argument({DType::F32, {image[0], image[3], image[1], image[2]}}), {0, 2, 3, 1});
  std::mt19937 random(1);
  const Value weights =
      b.constant(random_tensor(DType::F32, to_ints({image[3], extents[0], extents[1], extents[2]}), random));
  const Value y = b.contract(x, weights, result, extents, signal, {{i[3], r[0], r[1], r[2]}});
  graph.body.results = {layer.channels_last ? y : b.transpose(y, {0, 3, 1, 2})};
  graph.input_names = {"x"};
  graph.output_names = {"y"};
  return graph;
}

/// Every other layer is shared among threads. Gives the programs.
std::vector<Program> expect_right_at(const std::vector<Sliding>& layers, const std::vector<Bindings>& sizes) {
  std::vector<EmittedModel> models;
  std::vector<Program> programs;
  PipelineOptions options{target_named("native")};
  for (const Sliding& layer : layers) {
    options.target.threads = models.size() % 2 == 0 ? 1 : 3;
    programs.push_back(models.emplace_back(emit_model(convolution(layer), cat("m", models.size()), options)).program);
  }
  Words flags = strict_flags();
  llvm::append_range(flags, options.target.flags);
  const Harness harness(models, flags);
  std::mt19937 random(2);
  for (const auto& [k, layer] : llvm::enumerate(layers)) {
    const Graph graph = convolution(layer);
    Steps steps;
    for (const Bindings& bound : sizes) {
      const Shape shape = Access{graph.body.arguments[0]->shape}.substitute(bound).index;
      steps.push_back({random_tensor(DType::F32, to_ints(shape), random)});
    }
    for (const auto& [inputs, outputs] : llvm::zip(steps, harness.run_steps(k, steps))) {
      const Comparison result = compare_tensors(outputs[0].tensor, evaluate(graph, inputs)[0], 2e-5);
      EXPECT_TRUE(result.matches) << "layer " << k << ", " << cat(inputs[0].type()) << ": " << result.summary;
    }
  }
  return programs;
}

TEST(RunTimeSizes, BordersAreRightAtEveryWidth) {
  std::vector<Bindings> sizes;
  for (int64_t width = 1; width <= kWidth.range.hi; ++width) sizes.push_back({{"$w", width}});
  const IndexExpr w = kWidth.variable();
  expect_right_at({{1, 2, w, 16},
                   {.batch = 1, .height = 3, .width = w, .channels = 32, .taps = 5, .depthwise = true},
                   {.batch = 1, .height = 2, .width = w, .channels = 16, .taps = 5, .stride = 2, .depthwise = true},
                   {.batch = 1, .height = 4, .width = w, .channels = 3, .stride = 2, .channels_last = false},
                   {.batch = 1, .height = 2, .width = w, .channels = 2, .dilation = 4, .channels_last = false}},
                  sizes);
}

bool has_stages(const Kernel* kernel) { return !kernel->stages.empty(); }

TEST(RunTimeSizes, WinogradsBlocksShrinkWithTheImage) {
  const Sliding layer{1, kHeight.variable(), kWidth.variable(), 32};
  std::vector<Bindings> sizes;
  for (const auto& [height, width] : {std::pair{1, 1}, {5, 70}, {40, 3}, {17, 33}, {40, 70}})
    sizes.push_back({{"$h", height}, {"$w", width}});
  for (const Program& program : expect_right_at({layer, layer}, sizes))
    EXPECT_TRUE(llvm::any_of(program.kernels(), has_stages));
}

TEST(RunTimeSizes, ABatchGoesInGroupsAndThenOneByOne) {
  const Program program =
      expect_right_at({{kBatch.variable(), 7, 7, 256}}, {{{"$n", 1}}, {{"$n", 8}}, {{"$n", 11}}})[0];
  EXPECT_THAT(print_program(program),
              testing::AllOf(testing::HasSubstr("< div($n, 8)"), testing::HasSubstr("< mod($n, 8)")));
}

}  // namespace
}  // namespace ingot
