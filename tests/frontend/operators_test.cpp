// Operators against answers worked out from their definitions.
#include <cmath>

#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

constexpr std::nullopt_t kNone = std::nullopt;

/// The primitives that one node becomes, when its first input is a float tensor and the others are weights.
Texts primitives_of(const std::string& op, const Texts& sizes, const Tensors& weights, const Attrs& attrs = {}) {
  OnnxGraph graph;
  Texts inputs = {"x"};
  for (const Tensor& weight : weights) graph.weight(inputs.emplace_back(cat("w", inputs.size())), weight);
  return primitives(read(graph.input("x", sizes).node(op, inputs, {"y"}, attrs).outputs({"y"}).model()).graph.body);
}

TEST(Elementwise, ActivationsFollowTheirFormulas) {
  const std::map<std::string, double (*)(double)> formulas = {
      {"Celu", [](double x) { return x < 0 ? std::expm1(x) : x; }},
      {"Elu", [](double x) { return x < 0 ? std::expm1(x) : x; }},
      {"Gelu", [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }},
      {"HardSigmoid", [](double x) { return std::clamp(x / 5 + 0.5, 0.0, 1.0); }},
      {"HardSwish", [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {"LeakyRelu", [](double x) { return x < 0 ? x / 100 : x; }},
      {"Mish", [](double x) { return x * std::tanh(std::log1p(std::exp(x))); }},
      {"Relu", [](double x) { return x < 0 ? 0 : x; }},
      {"Selu", [](double x) { return 1.050701 * (x < 0 ? 1.673263 * std::expm1(x) : x); }},
      {"Softplus", [](double x) { return std::log1p(std::exp(x)); }},
      {"Softsign", [](double x) { return x / (1 + std::abs(x)); }},
      {"Swish", [](double x) { return x / (1 + std::exp(-x)); }},
      {"ThresholdedRelu", [](double x) { return x <= 1 ? 0 : x; }},
  };
  const Numbers points = {-4, -0.5, 0, 1, 3.5, kNaN};
  for (const auto& [op, formula] : formulas) {
    Numbers expected;
    for (const double x : points) expected.push_back(formula(x));
    EXPECT_THAT(run_node(op, 24, {floats(points)}), is(floats(expected))) << op;
  }
  EXPECT_THAT(run_node("Softplus", 18, {floats({200, -200})}), is(floats({200, 0})));
}

TEST(Elementwise, KeepsSignsAndTypes) {
  EXPECT_THAT(run_node("Mod", 18, {ints({-7, 7}), ints({3, -3})}), is(ints({2, -2})));
  EXPECT_THAT(run_node("Mod", 18, {ints({-7, 7}), ints({3, -3})}, {{"fmod", 1}}), is(ints({-1, 1})));
  EXPECT_THAT(run_node("Pow", 18, {ints({9}), floats({0.5})}), is(ints({3})));
  EXPECT_THAT(run_node("Sign", 18, {floats({-3, 0, 2})}), is(floats({-1, 0, 1})));
  EXPECT_THAT(run_node("Greater", 18, {floats({1, 2, kNaN}), floats({1})}), is(tensor(DType::Bool, {3}, {0, 1, 0})));
  EXPECT_THAT(run_node("IsInf", 18, {floats({-kInf, kInf})}, {{"detect_negative", 0}}),
              is(tensor(DType::Bool, {2}, {0, 1})));
  EXPECT_THAT(run_node("Mean", 18, {floats({1}), floats({2}), floats({6})}), is(floats({3})));
  EXPECT_THAT(run_node("Clip", 13, {floats({-5, 5}), kNone, floats({}, {2})}), is(floats({-5, 2})));
}

TEST(Elementwise, BroadcastsFromAnAxisInOldOpsets) {
  EXPECT_THAT(run_node("Add", 6, {counting({2, 2}), floats({10, 20})}, {{"broadcast", 1}, {"axis", 0}}),
              is(floats({2, 2}, {11, 12, 23, 24})));
}

TEST(Elementwise, DropoutKeepsEverythingInInference) {
  EXPECT_THAT(run_node("Dropout", 18, {floats({3}), floats({}, {0.5})}), is(floats({3})));
}

TEST(Quantization, RoundsToEvenAndSaturates) {
  EXPECT_THAT(
      run_node("QuantizeLinear", 19, {floats({1, 3, 5, 900, -900}), floats({}, {2}), tensor(DType::I8, {}, {1})}),
      is(tensor(DType::I8, {5}, {1, 3, 3, 127, -128})));
  const Tensor steps = tensor(DType::U8, {2, 2}, {0, 1, 2, 3});
  EXPECT_THAT(run_node("DequantizeLinear", 19, {steps, floats({1, 10}), tensor(DType::U8, {2}, {1, 0})}, {{"axis", 0}}),
              is(floats({2, 2}, {-1, 0, 20, 30})));
  EXPECT_THAT(run_node("DequantizeLinear", 21, {steps.reshaped({1, 4}), floats({1, 2}, {2, 5})}, {{"block_size", 3}}),
              is(floats({1, 4}, {0, 2, 4, 15})));
}

TEST(Shapes, ReshapeCopiesAndInfersSizes) {
  EXPECT_THAT(run_node("Reshape", 18, {counting({2, 3, 2}), ints({0, -1})}), is(counting({2, 6})));
  EXPECT_THAT(run_node("Reshape", 18, {counting({2, 0}), ints({0, 7})}, {{"allowzero", 1}}), is(counting({0, 7})));
  EXPECT_REFUSED(run_node("Reshape", 18, {counting({6}), ints({4, -1})}), "cannot reshape f32[6] to [4, -1]");
  EXPECT_THAT(run_node("Unsqueeze", 18, {counting({2}), ints({-1, 0})}), is(counting({1, 2, 1})));
  EXPECT_THAT(run_node("Squeeze", 18, {counting({1, 2, 1})}), is(counting({2})));
  EXPECT_THAT(run_node("Flatten", 18, {counting({2, 3})}, {{"axis", 2}}), is(counting({6, 1})));
  EXPECT_THAT(run_node("Shape", 18, {counting({2, 3, 4})}, {{"start", -2}, {"end", 9}}), is(ints({3, 4})));
}

TEST(Shapes, SliceClampsItsBounds) {
  const auto slice = [](int64_t start, int64_t end, int64_t step) {
    return run_node("Slice", 18, {counting({5}), ints({start}), ints({end}), kNone, ints({step})});
  };
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  EXPECT_THAT(slice(-2, kMost, 1), is(floats({4, 5})));
  EXPECT_THAT(slice(kMost, -kMost - 1, -2), is(floats({5, 3, 1})));
  EXPECT_THAT(slice(3, 1, 1), is(counting({0})));
  EXPECT_THAT(slice(1, 5, kMost), is(floats({2})));
  EXPECT_REFUSED(slice(0, 1, 0), "step is zero");
}

TEST(Shapes, SplitGivesTheLastPartWhatIsLeft) {
  EXPECT_THAT(run_node("Split", 18, {counting({5})}, {{"num_outputs", 2}}, 2),
              ElementsAre(is(floats({1, 2, 3})), is(floats({4, 5}))));
  EXPECT_REFUSED(run_node("Split", 13, {counting({5})}, {}, 2), "not a multiple of 2");
  EXPECT_REFUSED(run_node("Split", 11, {counting({5})}, {{"split", Ints{1, 2}}}, 2), "do not add up to 5");
}

TEST(Shapes, PadInEveryMode) {
  const auto pad = [](const char* mode, const Ints& amounts) {
    return run_node("Pad", 19, {counting({3}), ints(amounts), floats({}, {9})}, {{"mode", mode}});
  };
  EXPECT_THAT(pad("constant", {1, -1}), is(floats({9, 1, 2})));
  EXPECT_THAT(pad("reflect", {2, 1}), is(floats({3, 2, 1, 2, 3, 2})));
  EXPECT_THAT(pad("reflect", {0, 4}), is(floats({1, 2, 3, 2, 1, 2, 3})));
  EXPECT_THAT(pad("edge", {-1, 2}), is(floats({2, 3, 3, 3})));
  EXPECT_THAT(pad("wrap", {4, 0}), is(floats({3, 1, 2, 3, 1, 2, 3})));
  EXPECT_THAT(run_node("CenterCropPad", 18, {counting({1, 3}), ints({2, 2})}), is(floats({2, 2}, {1, 2, 0, 0})));
}

TEST(Shapes, BlocksMoveBetweenDepthAndSpace) {
  const Tensor deep = counting({1, 8, 1, 1});
  const Tensor wide = floats({1, 2, 2, 2}, {1, 3, 5, 7, 2, 4, 6, 8});
  EXPECT_THAT(run_node("DepthToSpace", 18, {deep}, {{"blocksize", 2}}), is(wide));
  EXPECT_THAT(run_node("DepthToSpace", 18, {deep}, {{"blocksize", 2}, {"mode", "CRD"}}), is(counting({1, 2, 2, 2})));
  EXPECT_THAT(run_node("SpaceToDepth", 18, {wide}, {{"blocksize", 2}}), is(deep));
  EXPECT_THAT(run_node("Tile", 18, {counting({2}), ints({2})}), is(floats({1, 2, 1, 2})));
}

TEST(Shapes, TensorsFromNothing) {
  EXPECT_THAT(run_node("Range", 18, {integer(10), integer(3), integer(-3)}), is(ints({10, 7, 4})));
  EXPECT_THAT(run_node("Range", 18, {floats({}, {1}), floats({}, {2}), floats({}, {0.5})}), is(floats({1, 1.5})));
  EXPECT_THAT(run_node("EyeLike", 18, {counting({2, 3})}, {{"k", 1}}), is(floats({2, 3}, {0, 1, 0, 0, 0, 1})));
  EXPECT_THAT(run_node("ConstantOfShape", 18, {ints({2})}, {{"value", ints({7})}}), is(ints({7, 7})));
  EXPECT_THAT(run_node("HannWindow", 18, {integer(4)}), is(floats({0, 0.5, 1, 0.5})));
  // The band's corners are at 0, 620 and 1791 Hz, which are bins 0, 1 and 3.
  EXPECT_THAT(run_node("MelWeightMatrix", 18, {integer(1), integer(8), integer(4500), floats({0}), floats({4000})}),
              is(floats({5, 1}, {0, 1, 0.5, 0, 0})));
}

TEST(Indexing, GathersCountNegativeIndicesFromTheEnd) {
  const Tensor x = counting({2, 3});
  EXPECT_THAT(run_node("Gather", 18, {x, ints({-1, 0})}, {{"axis", 1}}), is(floats({2, 2}, {3, 1, 6, 4})));
  EXPECT_THAT(run_node("GatherElements", 18, {x, ints({1, 3}, {1, 0, -1})}), is(floats({1, 3}, {4, 2, 6})));
  EXPECT_THAT(run_node("GatherND", 18, {x, ints({2, 1}, {-1, 0})}, {{"batch_dims", 1}}), is(floats({3, 4})));
  EXPECT_THROW(run_node("Gather", 18, {x, ints({-3})}), Error);
  EXPECT_REFUSED(primitives_of("Gather", {"2"}, {integer(2)}), "index 2 is out of range");
}

TEST(Indexing, ScattersCombine) {
  EXPECT_THAT(run_node("ScatterElements", 18, {counting({3}), ints({2, -1}), floats({10, 20})}, {{"reduction", "add"}}),
              is(floats({1, 2, 33})));
  EXPECT_THAT(run_node("ScatterND", 18, {counting({2, 2}), ints({1, 1}, {1}), floats({1, 2}, {8, 9})}),
              is(floats({2, 2}, {1, 2, 8, 9})));
  EXPECT_THAT(run_node("TensorScatter", 24, {counting({1, 3, 1}), floats({1, 2, 1}, {8, 9}), ints({2})},
                       {{"mode", "circular"}}),
              is(floats({1, 3, 1}, {9, 2, 8})));
}

TEST(Indexing, MasksByPosition) {
  EXPECT_THAT(run_node("OneHot", 18, {ints({-1, 5}), integer(2), floats({3, 7})}), is(floats({2, 2}, {3, 7, 3, 3})));
  EXPECT_THAT(run_node("Trilu", 18, {counting({2, 2}), integer(-1)}, {{"upper", 0}}), is(floats({2, 2}, {0, 0, 3, 0})));
  EXPECT_THAT(run_node("ReverseSequence", 18, {counting({3, 2}), ints({2, 3})}),
              is(floats({3, 2}, {3, 6, 1, 4, 5, 2})));
}

TEST(Reductions, TakeAxesAsTheirOpsetSays) {
  const Tensor x = floats({2, 2}, {3, -4, 1, 0});
  EXPECT_THAT(run_node("ReduceSum", 13, {x, ints({-1})}), is(floats({2, 1}, {-1, 1})));
  EXPECT_THAT(run_node("ReduceL2", 13, {x}, {{"axes", Ints{1}}, {"keepdims", 0}}), is(floats({5, 1})));
  EXPECT_THAT(run_node("ReduceMin", 18, {x}), is(floats({1, 1}, {-4})));
  EXPECT_THAT(run_node("ReduceL1", 18, {x}, {{"noop_with_empty_axes", 1}}), is(floats({2, 2}, {3, 4, 1, 0})));
  EXPECT_THAT(run_node("ReduceLogSumExp", 18, {floats({2, 2}, {100, 0, -kInf, -kInf}), ints({1})}),
              is(floats({2, 1}, {100, -kInf})));
  EXPECT_REFUSED(run_node("ReduceSum", 13, {x, ints({2})}), "axis 2 is out of range for rank 2");
}

TEST(Reductions, FindPositionsAndRunningSums) {
  const Tensor x = floats({1, 5, 5, 0});
  EXPECT_THAT(run_node("ArgMax", 18, {x}), is(ints({1})));
  EXPECT_THAT(run_node("ArgMax", 18, {x}, {{"select_last_index", 1}, {"keepdims", 0}}), is(integer(2)));
  EXPECT_THAT(run_node("ArgMin", 18, {floats({1, kNaN, 0})}), is(ints({1})));
  EXPECT_THAT(run_node("Hardmax", 18, {x}), is(floats({0, 1, 0, 0})));
  EXPECT_THAT(run_node("CumSum", 18, {x, integer(0)}, {{"exclusive", 1}, {"reverse", 1}}), is(floats({10, 5, 0, 0})));
}

TEST(Norms, SoftmaxFlattensBeforeOpset13) {
  const Tensor x = floats({1, 2, 2}, {900, 900, 900, 900});
  EXPECT_THAT(run_node("Softmax", 11, {x}), is(floats({1, 2, 2}, Numbers(4, 0.25))));
  EXPECT_THAT(run_node("Softmax", 13, {x}, {{"axis", 1}}), is(floats({1, 2, 2}, Numbers(4, 0.5))));
}

TEST(Norms, StandardizeTheirAxes) {
  const Tensor x = floats({1, 2, 2}, {1, 3, 10, 20});
  const Tensor scale = floats({2, 3});
  const Tensor bias = floats({0, 1});
  const Attr exact("epsilon", 0.0);
  EXPECT_THAT(run_node("LayerNormalization", 18, {x, scale, bias}, {exact}, 3),
              ElementsAre(is(floats({1, 2, 2}, {-2, 4, -2, 4})), is(floats({1, 2, 1}, {2, 15})),
                          is(floats({1, 2, 1}, {1, 0.2}))));
  const Tensor by_channel = floats({1, 2, 2}, {-2, 2, -2, 4});
  EXPECT_THAT(run_node("InstanceNormalization", 18, {x, scale, bias}, {exact}), is(by_channel));
  EXPECT_THAT(run_node("GroupNormalization", 21, {x, scale, bias}, {exact, {"num_groups", 2}}), is(by_channel));
  EXPECT_THAT(run_node("BatchNormalization", 18, {x, scale, bias, floats({2, 15}), floats({1, 25})}, {exact}),
              is(by_channel));
  EXPECT_THAT(run_node("RMSNormalization", 23, {floats({1, 7}), scale}, {exact}), is(floats({0.4, 4.2})));
  EXPECT_THAT(run_node("LRN", 18, {counting({1, 2, 1})}, {{"size", 2}, {"alpha", 2.0}, {"beta", 1.0}}),
              is(floats({1, 2, 1}, {1.0 / 6, 0.4})));
}

TEST(Losses, WeighAndIgnoreTargets) {
  EXPECT_THAT(run_node("NegativeLogLikelihoodLoss", 18, {counting({3, 2}), ints({1, 9, 0}), floats({1, 3})},
                       {{"ignore_index", 9}}),
              is(floats({}, {-(2 * 3 + 5) / 4.0})));
  EXPECT_THAT(run_node("SoftmaxCrossEntropyLoss", 18, {floats({1, 2}, {7, 7}), ints({1})}),
              is(floats({}, {std::log(2)})));
}

TEST(Matrices, MultiplyAsNumPyDoes) {
  const Tensor square = counting({2, 2});
  EXPECT_THAT(run_node("MatMul", 18, {counting({2}), counting({2, 2, 1})}), is(floats({2, 1}, {5, 11})));
  EXPECT_THAT(run_node("MatMul", 18, {counting({2}), counting({2})}), is(floats({}, {5})));
  EXPECT_THAT(run_node("Gemm", 18, {square, square, floats({1, 2})}, {{"transA", 1}, {"alpha", 0.5}, {"beta", 10.0}}),
              is(floats({2, 2}, {15, 27, 17, 30})));
  EXPECT_REFUSED(run_node("MatMul", 18, {square, counting({3, 2})}), "cannot multiply f32[2, 2] by f32[3, 2]");
  EXPECT_THAT(run_node("Det", 18, {floats({2, 2, 2}, {0, 2, 3, 4, 0, 1, 0, 2})}), is(floats({-6, 0})));
}

TEST(Matrices, Einsum) {
  const Tensor m = counting({2, 2});
  EXPECT_THAT(run_node("Einsum", 18, {m}, {{"equation", "ii"}}), is(floats({}, {5})));
  EXPECT_THAT(run_node("Einsum", 18, {m}, {{"equation", "ba"}}), is(floats({2, 2}, {1, 3, 2, 4})));
  EXPECT_THAT(run_node("Einsum", 18, {m, m, counting({2})}, {{"equation", "...j, jk, k -> ..."}}),
              is(floats({27, 59})));
  EXPECT_REFUSED(run_node("Einsum", 18, {m}, {{"equation", "ijk"}}), "'ijk' does not fit f32[2, 2]");
}

TEST(Attention, MasksAndSharesHeads) {
  // Zero queries weigh alike every key that they may see.
  const Tensor queries(DType::F32, {1, 2, 2, 1});
  const Tensor values = floats({1, 1, 2, 1}, {2, 6});
  EXPECT_THAT(run_node("Attention", 23, {queries, values, values}, {{"is_causal", 1}}),
              is(floats({1, 2, 2, 1}, {2, 4, 2, 4})));
  EXPECT_THAT(run_node("Attention", 23, {queries, values, values, tensor(DType::Bool, {2}, {0, 1})}),
              is(floats({1, 2, 2, 1}, {6, 6, 6, 6})));
}

TEST(Attention, RotaryEmbeddingTurnsPairs) {
  const std::vector<std::optional<Tensor>> quarter_turn = {counting({1, 1, 1, 4}), floats({1, 1, 2}, {0, 0}),
                                                           floats({1, 1, 2}, {1, 1})};
  EXPECT_THAT(run_node("RotaryEmbedding", 23, quarter_turn), is(floats({1, 1, 1, 4}, {-3, -4, 1, 2})));
  EXPECT_THAT(run_node("RotaryEmbedding", 23, quarter_turn, {{"interleaved", 1}}),
              is(floats({1, 1, 1, 4}, {-2, 1, -4, 3})));
}

/// One sample of one channel.
Tensor line(const Numbers& values) { return floats({1, 1, std::ssize(values)}, values); }

TEST(Convolution, PadsDilatesAndGroups) {
  const Tensor x = line({1, 2, 3, 4});
  const Tensor w = line({1, 10});
  EXPECT_THAT(run_node("Conv", 18, {x, w}, {{"auto_pad", "SAME_UPPER"}}), is(line({21, 32, 43, 4})));
  EXPECT_THAT(run_node("Conv", 18, {x, w}, {{"auto_pad", "SAME_LOWER"}}), is(line({10, 21, 32, 43})));
  EXPECT_THAT(
      run_node("Conv", 18, {x, w, floats({100})}, {{"dilations", Ints{2}}, {"strides", Ints{2}}, {"pads", Ints{1, 0}}}),
      is(line({120, 142})));
  EXPECT_THAT(run_node("Conv", 18, {counting({1, 4, 1}), counting({2, 2, 1})}, {{"group", 2}}),
              is(floats({1, 2, 1}, {5, 25})));
  EXPECT_REFUSED(run_node("Conv", 18, {x, counting({1, 2, 1})}), "the input has 1 channels, but the weights");
  EXPECT_REFUSED(run_node("Conv", 18, {x, w}, {{"strides", Ints{0}}}), "attribute 'strides' has an entry below 1");
}

TEST(Convolution, TransposedAndDeformed) {
  EXPECT_THAT(run_node("ConvTranspose", 18, {line({1, 2}), line({1, 10, 100})},
                       {{"strides", Ints{2}}, {"output_padding", Ints{1}}}),
              is(line({1, 10, 102, 20, 200, 0})));
  EXPECT_THAT(run_node("Col2Im", 18, {counting({1, 2, 2}), ints({3}), ints({2})}), is(line({1, 5, 4})));
  EXPECT_THAT(run_node("DeformConv", 19, {line({2, 4}), line({10}), line({0.5, 0.5})}), is(line({30, 20})));
}

TEST(Pooling, LeavesPaddingOut) {
  const Tensor x = line({-1, -5, -2, -3, -4});
  Attrs attrs = {{"kernel_shape", Ints{2}}, {"strides", Ints{2}}, {"pads", Ints{1, 1}}, {"ceil_mode", 1}};
  EXPECT_THAT(run_node("MaxPool", 18, {x}, attrs, 2),
              ElementsAre(is(line({-1, -2, -3})), is(ints({1, 1, 3}, {0, 2, 3}))));
  EXPECT_THAT(run_node("AveragePool", 18, {x}, attrs), is(line({-1, -3.5, -3.5})));
  attrs.emplace_back("count_include_pad", 1);
  EXPECT_THAT(run_node("AveragePool", 18, {x}, attrs), is(line({-0.5, -3.5, -3.5})));
  EXPECT_THAT(run_node("LpPool", 18, {line({3, 4})}, {{"kernel_shape", Ints{2}}}), is(line({5})));
  EXPECT_THAT(run_node("GlobalAveragePool", 18, {x}), is(line({-3})));
  EXPECT_THAT(
      run_node("MaxUnpool", 18, {line({7}), ints({1, 1, 1}, {1}), ints({1, 1, 3})}, {{"kernel_shape", Ints{2}}}),
      is(line({0, 7, 0})));
}

TEST(Resize, Nearest) {
  const auto halve = [](const char* rounding) {
    return run_node("Resize", 18, {counting({4}), kNone, kNone, ints({2})}, {{"nearest_mode", rounding}});
  };
  EXPECT_THAT(halve("round_prefer_floor"), is(floats({1, 3})));
  EXPECT_THAT(halve("round_prefer_ceil"), is(floats({2, 4})));
  EXPECT_THAT(run_node("Resize", 18, {counting({3}), kNone, floats({1.5})}), is(floats({1, 1, 2, 3})));
  EXPECT_THAT(run_node("Upsample", 9, {counting({2}), floats({2})}), is(floats({1, 1, 2, 2})));
  EXPECT_REFUSED(run_node("Resize", 18, {counting({3})}), "either scales or sizes");
}

TEST(Resize, Filters) {
  const auto resize = [](const Numbers& x, int64_t size, const Attrs& attrs) {
    return run_node("Resize", 18, {floats(x), floats({0.5, 1.5}), kNone, ints({size})}, attrs);
  };
  const Attr linear("mode", "linear");
  const Attr corners("coordinate_transformation_mode", "align_corners");
  EXPECT_THAT(resize({0, 4}, 4, {linear}), is(floats({0, 1, 3, 4})));
  EXPECT_THAT(resize({0, 4}, 3, {linear, corners}), is(floats({0, 2, 4})));
  EXPECT_THAT(resize({0, 0, 8, 0}, 2, {linear, {"antialias", 1}}), is(floats({1, 3})));
  EXPECT_THAT(resize({0, 32, 0}, 5, {{"mode", "cubic"}, corners}), is(floats({0, 19, 32, 19, 0})));
  EXPECT_THAT(resize({0, 4}, 3,
                     {linear, {"coordinate_transformation_mode", "tf_crop_and_resize"}, {"extrapolation_value", 9.0}}),
              is(floats({2, 4, 9})));
}

TEST(Sampling, GridsAndBorders) {
  const auto sample = [](const char* border) {
    return run_node("GridSample", 20, {line({2, 4}), floats({1, 2, 1}, {0, 2})},
                    {{"align_corners", 1}, {"padding_mode", border}});
  };
  EXPECT_THAT(sample("zeros"), is(line({3, 2})));
  EXPECT_THAT(sample("border"), is(line({3, 4})));
  EXPECT_THAT(sample("reflection"), is(line({3, 3})));
  EXPECT_THAT(run_node("AffineGrid", 20, {floats({1, 2, 3}, {2, 0, 0, 0, 1, 5}), ints({1, 1, 1, 2})}),
              is(floats({1, 1, 2, 2}, {-1, 5, 1, 5})));
}

TEST(Sampling, RoiAlignAveragesAPlaneToItsCentre) {
  EXPECT_THAT(
      run_node("RoiAlign", 16, {counting({2, 1, 3, 3}), floats({2, 4}, {0, 0, 3, 3, 0, 0, 2, 1}), ints({1, 0})}),
      is(floats({2, 1, 1, 1}, {14, 1.5})));
}

TEST(Recurrent, RunsBothWaysWithinEachLength) {
  const Attrs attrs = {{"direction", "bidirectional"}, {"activations", Texts{"Relu", "Relu"}}};
  const Tensor length = tensor(DType::I32, {1}, {2});
  EXPECT_THAT(
      run_node("RNN", 18, {counting({3, 1, 1}), floats({2, 1, 1}, {1, 1}), floats({2, 1, 1}, {10, 10}), kNone, length},
               attrs, 2),
      ElementsAre(is(floats({3, 2, 1, 1}, {1, 21, 12, 2, 0, 0})), is(floats({2, 1, 1}, {12, 21}))));
}

TEST(Recurrent, AnEmptySequenceEndsAtZero) {
  const Tensor one = line({1});
  EXPECT_THAT(run_node("RNN", 18, {one, one, one, kNone, tensor(DType::I32, {1}, {0}), one}, {}, 2)[1], is(line({0})));
}

TEST(Recurrent, GruResetsBeforeOrAfterItsProduct) {
  // With x = 1 and h = 2, the update gate is 0.25 and the reset gate 0.5.
  const auto step = [](int after) {
    return run_node("GRU", 18,
                    {line({1}), floats({1, 3, 1}, {0.25, 0.5, 1}), floats({1, 3, 1}, {0, 0, 3}),
                     floats({1, 6}, {0, 0, 0, 0, 0, 8}), kNone, line({2})},
                    {{"activations", Texts{"Relu", "Relu"}}, {"linear_before_reset", after}})
        .reshaped({1});
  };
  EXPECT_THAT(step(0), is(floats({0.75 * (1 + 3 + 8) + 0.5})));
  EXPECT_THAT(step(1), is(floats({0.75 * (1 + 7) + 0.5})));
}

TEST(Recurrent, LstmOrdersItsGatesAndPeepholes) {
  // From a cell of 1: i = 1 + 1, f = 3 + 3, so the cell is 6 + 2 * 4, and o = 2 + 2 * 14.
  const Tensors outputs =
      run_node("LSTM", 18,
               {line({1}), counting({1, 4, 1}), counting({1, 4, 1}), kNone, kNone, kNone, line({1}), counting({1, 3})},
               {{"activations", Texts{"Relu", "Relu", "Relu"}}}, 3);
  EXPECT_THAT(outputs[1], is(line({30 * 14})));
  EXPECT_THAT(outputs[2], is(line({14})));
}

TEST(Decompositions, HaveTheFormsThatPassesLookFor) {
  const Tensor none = counting({0});
  EXPECT_THAT(primitives_of("Conv", {"1", "1", "4"}, {line({1, 2})}, {{"pads", Ints{1, 1}}}), ElementsAre("contract"));
  EXPECT_THAT(primitives_of("Gemm", {"1", "2"}, {counting({3, 2}), counting({3})}, {{"transB", 1}}),
              ElementsAre("contract", "add"));
  EXPECT_THAT(primitives_of("MaxPool", {"1", "1", "4"}, {}, {{"kernel_shape", Ints{3}}}), ElementsAre("reduce"));
  EXPECT_THAT(primitives_of("Softmax", {"4"}, {}), ElementsAre("reduce", "sub", "exp", "reduce", "div", "mul"));
  EXPECT_THAT(primitives_of("Slice", {"4", "4"}, {ints({1, 1}), ints({3, 3})}), ElementsAre("view"));
  EXPECT_THAT(primitives_of("Pad", {"4"}, {ints({1, 2})}, {{"mode", "reflect"}}), ElementsAre("view"));
  EXPECT_THAT(primitives_of("Gather", {"4", "2"}, {integer(-1)}), ElementsAre("view"));
  EXPECT_THAT(primitives_of("Resize", {"4", "4"}, {none, floats({2, 1.5})}), ElementsAre("view"));
}

}  // namespace
}  // namespace ingot::test
