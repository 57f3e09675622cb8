// Products, convolutions and attention on the stand-in, against the evaluator.
#include <gmock/gmock.h>

#include <cmath>

#include "driver/compare.h"
#include "frontend/ops/windows.h"
#include "ir/arithmetic.h"
#include "ir/contraction.h"
#include "ir/grid.h"
#include "ir/text.h"
#include "tests/emitted/against_evaluator.h"
#include "tests/support/masked_attention.h"
#include "tests/support/random_contractions.h"

namespace ingot {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr std::array kPrecisions = {Precision::F32, Precision::Tf32, Precision::F16, Precision::Bf16};
constexpr uint32_t kSeeds = 20;
const Words kTuring = {"-D__CUDA_ARCH__=750"};

PipelineOptions on_gpu(Precision precision = Precision::F32) {
  PipelineOptions options{target_named("cuda")};
  options.target.precision = precision;
  return options;
}

PipelineOptions in_any_precision(uint32_t seed) { return on_gpu(kPrecisions[seed % 2 == 0 ? 0 : 1 + seed % 3]); }

Graph parsed(const std::string& text) { return parse_graph("ingot-ir 1\n" + text, "test"); }

/// Left by right, where either may be stored transposed.
std::string product(int64_t rows, int64_t columns, int64_t depth, bool turn_left = false, bool turn_right = false) {
  return cat("input %a: f32[", turn_left ? depth : rows, ", ", turn_left ? rows : depth, "] \"a\"\n",  //
             "input %b: f32[", turn_right ? columns : depth, ", ", turn_right ? depth : columns, "] \"b\"\n",
             "%y: f32[", rows, ", ", columns, "] = contract over [", depth, "] ",
             turn_left ? "%a[r0, i0]" : "%a[i0, r0]", turn_right ? ", %b[i1, r0]" : ", %b[r0, i1]",
             "\noutput %y \"y\"\n");
}

std::string planned(const std::string& text) { return print_program(run_pipeline(parsed(text), on_gpu())); }

void set(Tensor& matrix, int64_t row, int64_t column, float value) {
  matrix.mutable_elements<float>()[row * matrix.shape()[1] + column] = value;
}

TEST(Contractions, ProductsAreAsEvaluated) {
  expect_as_evaluated(seeds(kSeeds), random_product, in_any_precision, strict_flags(), nullptr);
}

TEST(Contractions, ConvolutionsAreAsEvaluated) {
  expect_as_evaluated(seeds(kSeeds), random_convolution, in_any_precision, strict_flags(), nullptr);
}

TEST(Contractions, AttentionIsAsEvaluated) {
  expect_as_evaluated(seeds(10), random_attention, [](uint32_t) { return on_gpu(); }, strict_flags(), nullptr);
}

TEST(Contractions, EverySpellingOfAttentionIsOneKernel) {
  for (const uint32_t seed : seeds(40)) {
    const Program program = run_pipeline(random_attention(seed), in_any_precision(seed));
    EXPECT_EQ(std::ranges::count(program.kernels(), KernelKind::Matmul, &Kernel::kind), 1)
        << seed << print_program(program);
  }
}

TEST(Contractions, TheSeedsReachEveryForm) {
  for (const auto make : {random_product, random_convolution}) {
    std::string plans;
    for (uint32_t seed = 0; seed < kSeeds; ++seed)
      plans += print_program(run_pipeline(make(seed), in_any_precision(seed)));
    for (const char* form : {"tiles", "direct", "side by side", " as "})
      EXPECT_TRUE(llvm::StringRef(plans).contains(form)) << form;
  }
}

TEST(Contractions, PlansFollowTheShapes) {
  EXPECT_THAT(planned(product(4096, 4096, 4096)), HasSubstr("tiles 128x128x"));
  EXPECT_THAT(planned(product(1, 4096, 1024)), ContainsRegex("direct 1x4x. in [0-9]+ slices\n"));
  EXPECT_THAT(planned(product(1, 4096, 1024, false, true)), HasSubstr("side by side"));
  // Few results of long sums still fill the GPU.
  for (const std::string& text : {product(49, 512, 4608), product(1, 16, 1 << 20)})
    EXPECT_GE(run_pipeline(parsed(text), on_gpu()).kernels()[0]->grid->blocks.constant(), 100) << planned(text);
}

TEST(Contractions, SumsThatAreSplitOverBlocksAreAsEvaluated) {
  const auto make = [](uint32_t seed) { return parsed(seed == 0 ? product(1, 3, 3 << 16) : product(12, 20, 1 << 14)); };
  for (const uint32_t seed : {0, 1}) EXPECT_EQ(run_pipeline(make(seed), on_gpu()).kernels().size(), 2);
  expect_as_evaluated({0, 1}, make, [](uint32_t) { return on_gpu(); }, strict_flags(), nullptr);
}

TEST(Contractions, TransposedConvolutionsSkipTheHolesBetweenInputs) {
  // Each doubles the size of its input.
  const auto make = [](uint32_t taps) {
    std::mt19937 random(taps);
    Graph graph{.input_names = {"x"}, .output_names = {"y"}};
    Builder b(graph.body);
    const frontend::Array x{b, graph.body.add_argument({DType::F32, {1, 24, 9, 14}})};
    const frontend::Array weights{b, b.constant(random_tensor(DType::F32, {24, 40, taps, taps}, random))};
    const frontend::WindowAxis axis{.size = taps, .stride = 2, .before = taps / 3, .after = taps / 4};
    graph.body.results = {convolve_transposed(x, weights, {axis, axis}, 1).value()};
    return graph;
  };
  for (const uint32_t taps : {2, 3, 4}) {
    const Kernel kernel = run_pipeline(make(taps), on_gpu()).steps.at(0).kernel;
    EXPECT_EQ(max_points(kernel.terms[kernel.anchor()].axes), taps == 2 ? 24 : 4 * 24);
  }
  expect_as_evaluated({2, 3, 4}, make, in_any_precision, strict_flags(), nullptr);
}

TEST(Contractions, SizesMayNeedWideIndices) {
  const std::string text = R"(size $n in 0..4000000000 "n"
input %a: f32[$n, 40] "a"
input %b: f32[40, 40] "b"
input %c: f32[40] "c"
%y: f32[$n, 40] = contract over [40] %a[i0, r0], %b[r0, i1]
%z: f32[$n] = contract over [40] %a[i0, r0], %c[r0]
output %y "y"
output %z "z"
)";
  std::mt19937 random(0);
  const Harness harness({emit_model(parsed(text), "model", on_gpu())}, strict_flags());
  for (const int64_t rows : {0, 131}) {
    const std::vector<Tensor> inputs = {random_tensor(DType::F32, {rows, 40}, random),
                                        random_tensor(DType::F32, {40, 40}, random),
                                        random_tensor(DType::F32, {40}, random)};
    const std::vector<NamedTensor> got = harness.run(0, inputs);
    EXPECT_EQ(differences({got[0].tensor, got[1].tensor}, evaluate(parsed(text), inputs)), "");
  }
}

struct Tiles {
  Precision precision;
  int rows, columns, depth, warp_rows, warp_columns, stages;
};

// Small products would never be given the tiles of large ones.
EmittedModel with_tiles(const std::string& text, const std::string& name, const Tiles& tiles) {
  const PipelineOptions options = on_gpu(tiles.precision);
  Program program = run_pipeline(parsed(text), options);
  Kernel& kernel = program.steps.at(0).kernel;
  Grid grid = *kernel.grid;
  Contraction contraction = *grid.contraction;
  rt::TileShape& shape = std::get<TiledPlan>(contraction.plan).product.shape;
  std::tie(shape.rows, shape.columns, shape.depth, shape.warp_rows, shape.warp_columns, shape.stages) =
      std::tie(tiles.rows, tiles.columns, tiles.depth, tiles.warp_rows, tiles.warp_columns, tiles.stages);
  grid.blocks = contraction.blocks();
  grid.shared_bytes = contraction.shared_bytes();
  grid.contraction = std::make_shared<Contraction>(contraction);
  kernel.grid = std::make_shared<Grid>(grid);
  return {name, program, emit_cpp(program, {name, options.target})};
}

// The factors have more digits than tensor cores keep, and one infinity and one NaN each.
void expect_rounded_products(const std::vector<Tiles>& all, const Words& flags) {
  const auto text = [](size_t k) { return product(260, 268, 136, k % 2 == 1, k % 4 >= 2); };
  std::vector<EmittedModel> models;
  for (size_t k = 0; k < all.size(); ++k) models.push_back(with_tiles(text(k), cat("model", k), all[k]));
  const Harness harness(models, flags);
  for (size_t k = 0; k < all.size(); ++k) {
    const Graph graph = parsed(text(k));
    std::vector<Tensor> inputs = random_inputs(graph, k), rounded;
    for (Tensor& input : inputs) {
      for (float& element : input.mutable_elements<float>()) element /= 3;
      set(input, 3, 5, INFINITY);
      set(input, 70, 71, std::bit_cast<float>(0x7FFFFFFFU));
      // For these numbers, tf32 keeps what f16 does.
      const DType kept = stored_as(all[k].precision == Precision::Tf32 ? Precision::F16 : all[k].precision);
      rounded.push_back(cast_elements(cast_elements(input, kept), DType::F32));
    }
    const Comparison result = compare_tensors(harness.run(k, inputs)[0].tensor, evaluate(graph, rounded)[0], 2e-6);
    EXPECT_TRUE(result.matches) << k << ": " << result.summary;
  }
}

TEST(Contractions, EachKindOfTileRoundsOnlyAsAsked) {
  using enum Precision;
  expect_rounded_products({{F32, 128, 128, 16, 32, 64, 2},
                           {F32, 64, 32, 32, 32, 16, 1},
                           {F32, 16, 16, 64, 16, 16, 2},
                           {F32, 128, 8, 8, 16, 8, 2},
                           {F16, 128, 128, 32, 32, 64, 2},
                           {Tf32, 32, 32, 32, 16, 32, 2},
                           {Bf16, 64, 32, 16, 16, 16, 1},
                           {Tf32, 128, 64, 8, 32, 32, 2}},
                          {});
}

TEST(Contractions, OlderGpusRoundTheSame) {
  using enum Precision;
  expect_rounded_products({{Bf16, 64, 64, 32, 32, 32, 2}, {Tf32, 64, 32, 16, 16, 16, 2}}, kTuring);
}

TEST(Contractions, AttentionKeepsNanAndInfinity) {
  const auto graph = [](size_t k) { return masked_attention(20, k == 1); };
  const std::vector<Precision> precisions = {Precision::F32, Precision::F32, Precision::Bf16, Precision::Tf32};
  const std::vector<double> tolerances = {1e-5, 1e-5, 4e-3, 5e-4};
  std::vector<EmittedModel> models;
  for (size_t k = 0; k < precisions.size(); ++k) {
    models.push_back(emit_model(graph(k), cat("model", k), on_gpu(precisions[k])));
    ASSERT_EQ(models.back().program.kernels().size(), 1);
  }
  const std::vector<Tensor> inputs = extreme_masks(graph(0));
  const Harness harness(models, {});
  for (size_t k = 0; k < precisions.size(); ++k) {
    const Tensor got = harness.run(k, inputs)[0].tensor;
    const Comparison result = compare_tensors(got, evaluate(graph(k), inputs)[0], tolerances[k]);
    EXPECT_TRUE(result.matches) << k << ": " << result.summary;
    EXPECT_EQ(std::isnan(got.as_double(0)), k != 1);
  }
}

}  // namespace
}  // namespace ingot
