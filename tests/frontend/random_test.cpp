// Random operators: their distributions under fixed seeds, and the seed input.
#include <cmath>
#include <numbers>

#include "ir/evaluate.h"
#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kDraws = 10000;
/// Kolmogorov's bound for a significance of 0.001, and four standard errors.
const double kDistance = 1.95 / std::sqrt(kDraws);
const double kCorrelation = 4 / std::sqrt(kDraws);

Tensor seed(double value) { return Tensor::scalar(DType::U64, value); }

Numbers numbers_of(const Tensor& x) {
  Numbers numbers;
  for (int64_t k = 0; k < x.size(); ++k) numbers.push_back(x.as_double(k));
  return numbers;
}

/// The largest gap between the draws' cumulative distribution and the expected one.
double distance(const Tensor& draws, const std::function<double(double)>& expected) {
  Numbers sorted = numbers_of(draws);
  std::ranges::sort(sorted);
  double gap = 0;
  for (int k = 0; k < kDraws; ++k) gap = std::max(gap, std::abs(expected(sorted.at(k)) - (k + 0.5) / kDraws));
  return gap;
}

/// Of draws that are uniform on 0 to 1, with the second moved on by `lag`.
double correlation(const Tensor& a, const Tensor& b, int64_t lag = 0) {
  double sum = 0;
  for (int64_t k = 0; k < kDraws; ++k) sum += (a.as_double(k) - 0.5) * (b.as_double((k + lag) % kDraws) - 0.5);
  return std::abs(12 * sum / kDraws);
}

double share(const Tensor& draws, double value) {
  return static_cast<double>(std::ranges::count(numbers_of(draws), value)) / kDraws;
}

Tensor filled(double value) { return floats(Numbers(kDraws, value)); }

OnnxGraph uniform(const Attrs& attrs = {{"shape", Ints{kDraws}}}) {
  return OnnxGraph().node("RandomUniform", {}, {"y"}, attrs).outputs({"y"});
}

TEST(Random, FollowsTheDistributions) {
  const auto flat = [](double x) { return (x + 1) / 4; };
  const auto bell = [](double x) { return std::erfc((5 - x) / 2 / std::numbers::sqrt2) / 2; };
  for (const int type : {1, 11}) {
    const Tensor even = run_node("RandomUniformLike", 18, {filled(0)}, {{"low", -1.0}, {"high", 3.0}, {"dtype", type}});
    EXPECT_EQ(even.dtype(), type == 1 ? DType::F32 : DType::F64);
    EXPECT_LT(distance(even, flat), kDistance);
    const Attrs normal = {{"shape", Ints{100, kDraws / 100}}, {"mean", 5.0}, {"scale", 2.0}, {"dtype", type}};
    EXPECT_LT(distance(run_node("RandomNormal", 18, {}, normal), bell), kDistance);
  }
  EXPECT_NEAR(share(run_node("Bernoulli", 18, {filled(0.3)}), 1), 0.3, kDistance);
  EXPECT_THAT(run_node("Bernoulli", 18, {floats({0, 1})}, {{"dtype", 7}}), is(ints({0, 1})));
}

TEST(Random, MultinomialNeverDrawsTheImpossible) {
  const Tensor logits = floats({1, 5}, {-kInf, 100, -kInf, 100 + std::log(3), -kInf});
  const Tensor draws = run_node("Multinomial", 18, {logits}, {{"sample_size", static_cast<int>(kDraws)}});
  EXPECT_EQ(draws.type(), (Type{DType::I32, {1, kDraws}}));
  EXPECT_NEAR(share(draws, 1), 0.25, kDistance);
  EXPECT_DOUBLE_EQ(share(draws, 1) + share(draws, 3), 1);
}

TEST(Random, DropoutScalesWhatItKeeps) {
  const Tensors trained = run_node("Dropout", 18, {filled(3), floats({}, {0.25}), boolean(true)}, {}, 2);
  EXPECT_NEAR(share(trained[0], 0), 0.25, kDistance);
  for (int64_t k = 0; k < kDraws; ++k) ASSERT_NEAR(trained[0].as_double(k), 4 * trained[1].as_double(k), 1e-6);
  EXPECT_THAT(run_node("Dropout", 18, {filled(3), floats({}, {0.25}), boolean(false)}), is(filled(3)));
}

TEST(Random, SeedsNodesAndNeighboursAreIndependent) {
  const Model model = read(uniform().node("RandomUniformLike", {"y"}, {"z"}).outputs({"z"}).model());
  const Tensors first = evaluate(model.graph, {seed(1)});
  const Tensors second = evaluate(model.graph, {seed(2)});
  const Tensor own = evaluate(read(uniform({{"shape", Ints{kDraws}}, {"seed", 1.0}}).model()).graph, {seed(1)})[0];
  EXPECT_EQ(evaluate(model.graph, {seed(1)}), first);
  EXPECT_LT(correlation(first[0], first[0], 1), kCorrelation);
  for (const Tensor& other : {first[1], second[0], second[1], own}) {
    for (const int64_t lag : {0, 1, -1 + static_cast<int>(kDraws)})
      EXPECT_LT(correlation(first[0], other, lag), kCorrelation);
  }
}

TEST(Random, EveryTripOfALoopDrawsAfresh) {
  const OnnxGraph body =
      OnnxGraph().inputs({"trip", "go"}).node("RandomUniform", {}, {"x"}, {{"shape", Ints{1}}}).outputs({"go", "x"});
  OnnxGraph graph;
  graph.weight("trips", integer(kDraws)).node("Loop", {"trips", ""}, {"y"}, {{"body", body}}).outputs({"y"});
  EXPECT_LT(distance(run(graph.model(), {})[0], [](double x) { return x; }), kDistance);
}

TEST(Seed, IsALastInputWithANameOfItsOwn) {
  const Model model = read(uniform().input("seed", {"1"}).model());
  EXPECT_THAT(model.graph.input_names, ElementsAre("seed", "seed_2"));
  EXPECT_EQ(Type(*model.graph.body.arguments[1]), Type{DType::U64});
}

TEST(Seed, ComesFromAnArrayAFlagOrTheDefault) {
  const std::string bytes = uniform().model();
  const Model by_default = read(bytes, with_examples({}));
  EXPECT_THAT(by_default.notes, ElementsAre(HasSubstr("took 0 for its input 'seed'")));
  EXPECT_THAT(by_default.inputs, ElementsAre(seed(0)));
  const Model fixed = read(bytes, {.constants = {{"seed", "7"}}});
  EXPECT_THAT(fixed.graph.input_names, ElementsAre());
  EXPECT_EQ(evaluate(fixed.graph, {}), run(bytes, {seed(7)}));
}

TEST(Seed, IsLeftOutWhenNothingIsDrawn) {
  OnnxGraph graph;
  graph.input("x", {"1"}).weight("training", boolean(false)).node("Dropout", {"x", "", "training"}, {"y"});
  const Model model = read(graph.outputs({"y"}).model(), with_examples({floats({1})}));
  EXPECT_THAT(model.graph.input_names, ElementsAre("x"));
  EXPECT_THAT(model.notes, ElementsAre());
}

}  // namespace
}  // namespace ingot::test
