// The operators of ai.onnx.ml and the optimizers, against answers worked out by hand.
#include <cmath>

#include "ir/text.h"
#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

Attrs operator+(Attrs a, const Attrs& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Tensors ml(const std::string& op, const Tensor& x, const Attrs& attrs, int outputs = 1) {
  return run_node("ai.onnx.ml:" + op, 18, {x}, attrs, outputs);
}

auto gives(const auto&... tensors) { return ElementsAre(is(tensors)...); }
Tensor column(const Numbers& values) { return floats({std::ssize(values), 1}, values); }
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// One test of a feature. Its true side is node 1, and its false side node 2.
Attrs stump(const char* mode, double threshold, int64_t feature = 0, int64_t if_true = 1) {
  return {{"nodes_treeids", Ints{0, 0, 0}},           {"nodes_nodeids", Ints{0, 1, 2}},
          {"nodes_featureids", Ints{feature, 0, 0}},  {"nodes_modes", Texts{mode, "LEAF", "LEAF"}},
          {"nodes_values", Numbers{threshold, 0, 0}}, {"nodes_truenodeids", Ints{if_true, 0, 0}},
          {"nodes_falsenodeids", Ints{2, 0, 0}}};
}

Attrs votes(const std::string& prefix, const Ints& targets, const Numbers& weights) {
  return {{prefix + "_treeids", Ints{0, 0}},
          {prefix + "_nodeids", Ints{1, 2}},
          {prefix + "_ids", targets},
          {prefix + "_weights", weights}};
}

Attrs one_if_true() { return votes("target", {0, 0}, {1, 0}) + Attrs{{"n_targets", 1}}; }

TEST(Trees, EveryModeMeetsTiesInfinitiesAndNaN) {
  const std::map<std::string, bool (*)(double, double)> modes = {{"BRANCH_LEQ", [](double x, double t) { return x <= t; }},
                                                                 {"BRANCH_LT", [](double x, double t) { return x < t; }},
                                                                 {"BRANCH_GTE", [](double x, double t) { return x >= t; }},
                                                                 {"BRANCH_GT", [](double x, double t) { return x > t; }},
                                                                 {"BRANCH_EQ", [](double x, double t) { return x == t; }},
                                                                 {"BRANCH_NEQ", [](double x, double t) { return x != t; }}};
  const Numbers points = {-kInf, -1, 0, std::nextafter(2.0F, 0.0F), 2, std::nextafter(2.0F, 3.0F), kInf, kNaN};
  for (const auto& [mode, holds] : modes) {
    for (const double threshold : {-kInf, 0.0, 2.0, kInf, kNaN}) {
      for (const int64_t missing : {0, 1}) {
        Numbers expected;
        for (const double x : points)
          expected.push_back(holds(x, threshold) || (missing != 0 && std::isnan(x)) ? 1 : 0);
        const Attrs attrs =
            stump(mode.c_str(), threshold) + Attrs{{"nodes_missing_value_tracks_true", Ints{missing, 0, 0}}};
        EXPECT_THAT(ml("TreeEnsembleRegressor", column(points), attrs + one_if_true()), gives(column(expected)))
            << mode << " " << threshold << " " << missing;
      }
    }
  }
}

TEST(Trees, EnsembleTestsSetsAndAggregates) {
  // The first tree gives 5 to target 0 for members, and otherwise 7 to target 1. The second gives -3 to target 0.
  const Attrs trees = {{"n_targets", 3},
                       {"tree_roots", Ints{0, 1}},
                       {"nodes_modes", tensor(DType::U8, {2}, {6, 0})},
                       {"nodes_featureids", Ints{0, 0}},
                       {"nodes_splits", floats({0, 0})},
                       {"membership_values", floats({9, 1, 4, 2, 6, 11, 12, 13, 14, kNaN})},
                       {"nodes_truenodeids", Ints{0, 2}},
                       {"nodes_falsenodeids", Ints{1, 2}},
                       {"nodes_trueleafs", Ints{1, 1}},
                       {"nodes_falseleafs", Ints{1, 1}},
                       {"leaf_targetids", Ints{0, 1, 0}},
                       {"leaf_weights", floats({5, 7, -3})}};
  const auto scores = [&](int how) {
    return ml("TreeEnsemble", column({4, 5}), trees + Attrs{{"aggregate_function", how}});
  };
  EXPECT_THAT(scores(0), gives(floats({2, 3}, {1, 0, 0, -1.5, 3.5, 0})));
  EXPECT_THAT(scores(1), gives(floats({2, 3}, {2, 0, 0, -3, 7, 0})));
  EXPECT_THAT(scores(2), gives(floats({2, 3}, {-3, 0, 0, -3, 7, 0})));
  EXPECT_THAT(scores(3), gives(floats({2, 3}, {5, 0, 0, -3, 7, 0})));
}

TEST(Trees, OneScoreStandsForTwoClasses) {
  const auto classify = [](const Numbers& weights, const Attrs& more) {
    const Attrs attrs =
        stump("BRANCH_LEQ", 0) + votes("class", {0, 0}, weights) + Attrs{{"classlabels_int64s", Ints{5, 7}}};
    return ml("TreeEnsembleClassifier", column({-1, 1}), attrs + more, 2);
  };
  EXPECT_THAT(classify({0.25, 0.75}, {}), gives(ints({5, 7}), floats({2, 2}, {0.75, 0.25, 0.25, 0.75})));
  EXPECT_THAT(classify({0.25, -1}, {}), gives(ints({7, 5}), floats({2, 2}, {-0.25, 0.25, 1, -1})));
  EXPECT_THAT(classify({-2, 1}, {{"base_values", Numbers{1}}, {"post_transform", "LOGISTIC"}}),
              gives(ints({5, 7}), floats({2, 2}, {sigmoid(1), sigmoid(-1), sigmoid(-2), sigmoid(2)})));
}

TEST(Trees, MalformedOnesAreRefused) {
  const auto regress = [](const Attrs& nodes) { ml("TreeEnsembleRegressor", column({1}), nodes + one_if_true()); };
  EXPECT_REFUSED(regress(stump("BRANCH_LT", 0, 1)), "reads feature 1, but the input has 1");
  EXPECT_REFUSED(regress(stump("BRANCH_LT", 0, 0, 0)), "form a cycle");
  EXPECT_REFUSED(regress(stump("BRANCH_LT", 0, 0, 3)), "tree 0 has no node 3");
  EXPECT_REFUSED(regress(stump("BRANCH", 0)), "mode 'BRANCH' is unknown");
}

TEST(Linear, TransformsItsScores) {
  const auto scores = [](const char* transform) {
    const Attrs attrs = {{"targets", 3}, {"coefficients", Numbers{0, 0.25, 0.5}}, {"post_transform", transform}};
    return ml("LinearRegressor", column({1}), attrs);
  };
  const double sum = 1 + std::exp(0.25) + std::exp(0.5);
  EXPECT_THAT(scores("SOFTMAX"), gives(floats({1, 3}, {1 / sum, std::exp(0.25) / sum, std::exp(0.5) / sum})));
  EXPECT_THAT(scores("SOFTMAX_ZERO"), gives(floats({1, 3}, {0, sigmoid(-0.25), sigmoid(0.25)})));
  EXPECT_NEAR(scores("PROBIT")[0].as_double(1), -0.6745, 1e-3);
  const Attrs binary = {{"coefficients", Numbers{2}}, {"intercepts", Numbers{-1}}, {"classlabels_ints", Ints{3, 4}}};
  EXPECT_THAT(ml("LinearClassifier", column({0, 1}), binary, 2), gives(ints({3, 4}), floats({2, 2}, {2, -1, 0, 1})));
  EXPECT_REFUSED(ml("LinearRegressor", counting({1, 2}), {{"coefficients", Numbers{1}}}),
                 "has 1 numbers, but needs 1 x 2");
}

TEST(Svm, AppliesEachKernel) {
  const auto score = [](const char* kernel) {
    return ml("SVMRegressor", floats({1, 2}),
              {{"kernel_type", kernel},
               {"kernel_params", Numbers{0.5, -1, 2}},
               {"n_supports", 1},
               {"support_vectors", Numbers{2, 3}},
               {"coefficients", Numbers{2}},
               {"rho", Numbers{1}}});
  };
  EXPECT_THAT(score("LINEAR"), gives(column({17})));
  EXPECT_THAT(score("POLY"), gives(column({19})));
  EXPECT_THAT(score("RBF"), gives(column({2 * std::exp(-1) + 1})));
  EXPECT_THAT(score("SIGMOID"), gives(column({2 * std::tanh(3) + 1})));
}

TEST(Svm, VotesInPairsAndCouplesProbabilities) {
  const Attrs three = {{"classlabels_ints", Ints{10, 20, 30}},
                       {"vectors_per_class", Ints{1, 1, 1}},
                       {"support_vectors", Numbers{1, 10, 100}},
                       {"coefficients", Numbers{1, -2, -3, 4, 5, -6}}};
  EXPECT_THAT(ml("SVMClassifier", column({1}), three + Attrs{{"rho", Numbers{0, 0, 600}}}, 2),
              gives(ints({20}), floats({1, 3}, {1 - 20, 4 - 300, 50 - 600 + 600})));
  // The pairs' odds are exactly those of the probabilities 1/7, 2/7 and 4/7.
  const Attrs odds = {{"rho", Numbers{std::log(0.5), std::log(0.25), std::log(0.5)}},
                      {"prob_a", Numbers(3, -1)},
                      {"prob_b", Numbers(3, 0)}};
  const Tensors results = ml("SVMClassifier", column({0}), three + odds, 2);
  EXPECT_THAT(results[0], is(ints({30})));
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(results[1].as_double(k), (1 << k) / 7.0, 0.005);
}

TEST(Features, AreScaledImputedAndEncoded) {
  const Tensor x = floats({2, 2}, {3, -4, 0, 0});
  EXPECT_THAT(ml("Scaler", x, {{"offset", Numbers{1, 2}}, {"scale", Numbers{2}}}),
              gives(floats({2, 2}, {4, -12, -2, -4})));
  EXPECT_THAT(ml("Normalizer", x, {{"norm", "L2"}}), gives(floats({2, 2}, {0.6, -0.8, 0, 0})));
  EXPECT_THAT(ml("Binarizer", x, {}), gives(floats({2, 2}, {1, 0, 0, 0})));
  EXPECT_THAT(ml("FeatureVectorizer", x, {{"inputdimensions", Ints{3}}}), gives(floats({2, 3}, {3, -4, 0, 0, 0, 0})));
  EXPECT_THAT(
      ml("Imputer", floats({1, kNaN}), {{"replaced_value_float", kNaN}, {"imputed_value_floats", Numbers{7, 8}}}),
      gives(floats({1, 8})));
  EXPECT_THAT(ml("LabelEncoder", floats({kNaN, 2, 5, -9}),
                 {{"keys_floats", Numbers{5, kNaN, 2, 5}}, {"values_int64s", Ints{1, 2, 3, 4}}}),
              gives(ints({2, 3, 4, -1})));
  EXPECT_THAT(ml("OneHotEncoder", ints({2, 3}), {{"cats_int64s", Ints{4, 2}}}), gives(floats({2, 2}, {0, 1, 0, 0})));
  EXPECT_REFUSED(ml("OneHotEncoder", ints({3}), {{"cats_int64s", Ints{4, 2}}, {"zeros", 0}}), "out of range");
}

OnnxGraph string_classifier() {
  const Attr labels = {"classlabels_strings", Texts{"no", "\"yes\""}};
  OnnxGraph graph;
  graph.input("x", {"2", "1"});
  graph.node("ai.onnx.ml:LinearClassifier", {"x"}, {"label", "scores"}, {{"coefficients", Numbers{-1, 1}}, labels});
  return graph.node("ai.onnx.ml:ZipMap", {"scores"}, {"map"}, {labels});
}

TEST(Labels, GoWithTheOutputsAndSurviveIrText) {
  const std::string bytes =
      string_classifier().node("Identity", {"label"}, {"y"}).outputs({"y", "map", "scores"}).model();
  const Tensor scores = floats({2, 2}, {-3, 3, 2, -2});
  EXPECT_THAT(run(bytes, {column({3, -2})}), gives(ints({1, 0}), scores, scores));
  const OutputLabels expected = {{"y", {{"no", "\"yes\""}}}, {"map", {{"no", "\"yes\""}, true}}};
  EXPECT_EQ(parse_graph(print_graph(read(bytes).graph), "text").labels, expected);
}

TEST(Labels, ComeFromWeightsAndMapBackToNumbers) {
  OnnxGraph graph;
  graph.field(
      5, number_field(1, 2) + number_field(2, 8) + bytes_field(6, "a") + bytes_field(6, "b") + bytes_field(8, "names"));
  graph.input("i", {"3"}, DType::I64).node("ai.onnx.ml:ArrayFeatureExtractor", {"names", "i"}, {"picked"});
  graph.node("ai.onnx.ml:CategoryMapper", {"picked"}, {"y"}, {{"cats_strings", Texts{"b"}}, {"cats_int64s", Ints{9}}});
  const std::string bytes = graph.outputs({"picked", "y"}).model();
  EXPECT_THAT(run(bytes, {ints({1, 0, 1})}), gives(ints({1, 3}, {1, 0, 1}), ints({1, 3}, {9, -1, 9})));
  EXPECT_EQ(read(bytes).graph.labels, (OutputLabels{{"picked", {{"a", "b"}}}}));
}

TEST(Labels, AreNotComputedWith) {
  const auto feed = [](const char* op, const Texts& inputs) {
    read(string_classifier().node(op, inputs, {"y"}).outputs({"y"}).model());
  };
  EXPECT_REFUSED(feed("Equal", {"label", "label"}), "computing with strings is not supported");
  EXPECT_REFUSED(feed("StringConcat", {"label", "label"}), "computing with strings is not supported");
  EXPECT_REFUSED(feed("Transpose", {"map"}), "can only be outputs");
  EXPECT_REFUSED(feed("ImageDecoder", {"x"}), "decode images before");
}

TEST(Optimizers, TakeOneStep) {
  const auto step = [](const std::string& op, int64_t number, const Tensors& state, const Attrs& attrs) {
    std::vector<std::optional<Tensor>> inputs = {floats({}, {0.5}), integer(number), floats({2}), floats({3})};
    inputs.insert(inputs.end(), state.begin(), state.end());
    return run_node("ai.onnx.preview.training:" + op, 18, inputs, attrs + Attrs{{"norm_coefficient", 0.5}},
                    1 + static_cast<int>(state.size()));
  };
  // With the penalty, the gradient is 4.
  EXPECT_THAT(step("Adagrad", 1, {floats({9})}, {{"decay_factor", 1.0}}), gives(floats({1.8}), floats({25})));
  const Attrs nesterov = {{"alpha", 0.5}, {"beta", 0.25}, {"mode", "nesterov"}};
  EXPECT_THAT(step("Momentum", 1, {floats({2})}, nesterov), gives(floats({-0.5}), floats({2})));
  EXPECT_THAT(step("Momentum", 0, {floats({2})}, nesterov), gives(floats({-1.25}), floats({5})));
  EXPECT_THAT(step("Adam", 1, {floats({0}), floats({0})}, {{"alpha", 0.5}, {"beta", 0.75}}),
              gives(floats({1.5}), floats({2}), floats({4})));
}

}  // namespace
}  // namespace ingot::test
