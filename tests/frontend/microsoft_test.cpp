// ONNX Runtime's own operators, against answers worked out from their definitions.
#include <cmath>

#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using enum DType;
using testing::ElementsAre;
using Inputs = std::vector<std::optional<Tensor>>;

constexpr std::nullopt_t kNone = std::nullopt;

Tensors outputs_of(const std::string& op, const Inputs& inputs, const Attrs& attrs, int count) {
  return run_node("com.microsoft:" + op, 18, inputs, attrs, count);
}
Tensor output_of(const std::string& op, const Inputs& inputs, const Attrs& attrs = {}) {
  return outputs_of(op, inputs, attrs, 1)[0];
}
Tensor bytes(const Ints& shape, const Numbers& values) { return tensor(U8, shape, values); }
Tensor scale(double value) { return floats({}, {value}); }
Tensor zero(double value) { return bytes({}, {value}); }

TEST(QLinear, RescalesEachOperand) {
  const Tensor a = bytes({2}, {3, 200}), b = bytes({2}, {14, 10});
  const Inputs both = {a, scale(2), zero(1), b, scale(1), zero(10), scale(0.5), zero(5)};
  EXPECT_THAT(output_of("QLinearAdd", both), is(bytes({2}, {21, 255})));
  EXPECT_THAT(output_of("QLinearMul", both), is(bytes({2}, {37, 5})));
  EXPECT_THAT(
      output_of("QLinearConcat", {scale(2), zero(0), a, scale(2), zero(1), b, scale(1), zero(10)}, {{"axis", 0}}),
      is(bytes({4}, {2, 199, 2, 0})));
  EXPECT_THAT(output_of("QLinearLeakyRelu", {b, scale(1), zero(12), scale(1), zero(9)}, {{"alpha", 0.5}}),
              is(bytes({2}, {11, 8})));
}

TEST(QLinear, PoolsAndSoftmaxFindTheirAxes) {
  const Inputs x = {bytes({1, 2, 2}, {2, 4, 10, 20}), scale(1), zero(0), scale(1), zero(0)};
  EXPECT_THAT(output_of("QLinearGlobalAveragePool", x), is(bytes({1, 2, 1}, {3, 15})));
  EXPECT_THAT(output_of("QLinearAveragePool", x, {{"channels_last", 1}, {"kernel_shape", Ints{2}}}),
              is(bytes({1, 1, 2}, {6, 12})));
  const Inputs flat = {bytes({1, 2, 2}, {7, 7, 7, 7}), scale(1), zero(0), scale(1.0 / 256), zero(0)};
  EXPECT_EQ(output_of("QLinearSoftmax", flat, {{"opset", 11}, {"axis", 1}}).as_int(), 64);
  EXPECT_EQ(output_of("QLinearSoftmax", flat, {{"opset", 13}, {"axis", 1}}).as_int(), 128);
}

TEST(QuantizedProducts, GiveRealNumbers) {
  const Tensor b = tensor(I8, {2, 2}, {1, 2, 3, 4}), none = tensor(I8, {}, {0});
  EXPECT_THAT(
      output_of("QGemm", {bytes({1, 2}, {2, 3}), scale(2), zero(1), b, floats({1, 3}), none, tensor(I32, {}, {1})},
                {{"transB", 1}, {"alpha", 0.5}}),
      is(floats({1, 2}, {6, 36})));
  EXPECT_THAT(output_of("DynamicQuantizeMatMul", {floats({1, 2}, {0.6, 255}), b, scale(2), kNone, floats({1, 0})}),
              is(floats({1, 2}, {1533, 2044})));
}

TEST(QuantizedWeights, AreUnpackedLowBitsFirst) {
  const Attrs attrs = {{"K", 5}, {"N", 1}, {"block_size", 4}};
  const Tensor x = floats({1, 10, 100, 0, 1000}), w = bytes({1, 2, 2}, {0xA9, 0x07, 0xFB, 0xFF});
  EXPECT_THAT(output_of("MatMulNBits", {x, w, floats({1, 2})}, attrs), is(floats({5921})));
  EXPECT_THAT(output_of("MatMulNBits", {x, w, floats({1, 2}), bytes({1}, {0xA7})}, attrs), is(floats({2032})));
  EXPECT_REFUSED(output_of("MatMulNBits", {x, bytes({3}, {0, 0, 0}), floats({1, 2})}, attrs), "do not fit");
  EXPECT_THAT(output_of("GatherBlockQuantized", {bytes({2, 1}, {0x79, 0xA8}), ints({-1, 2}), floats({2, 1}, {1, 3})},
                        {{"block_size", 16}}),
              is(floats({2, 2}, {0, 6, 0, 0})));
}

TEST(FusedLayers, ActivateLast) {
  const Tensor x = floats({1, 1, 2}, {1, -2});
  EXPECT_THAT(output_of("FusedConv", {x, floats({1, 1, 1}, {3}), floats({1}), x}, {{"activation", "Relu"}}),
              is(floats({1, 1, 2}, {5, 0})));
  const Inputs matrices = {floats({1, 1}, {2}), floats({1, 2}, {1, -2})};
  EXPECT_THAT(
      output_of("FusedGemm", matrices, {{"activation", "LeakyRelu"}, {"activation_alpha", 0.25}, {"alpha", 2.0}}),
      is(floats({1, 2}, {4, -2})));
  EXPECT_REFUSED(output_of("FusedGemm", matrices, {{"activation", "Relu"}, {"activation_alpha", 0.25}}), "'alpha'");
  EXPECT_REFUSED(output_of("FusedGemm", matrices, {{"surprise", 1}}), "'surprise'");
  EXPECT_THAT(output_of("FusedMatMul", {x, x}, {{"transB", 1}, {"alpha", 3.0}}), is(floats({1, 1, 1}, {15})));
  EXPECT_THAT(output_of("QuickGelu", {floats({1})}), is(floats({1 / (1 + std::exp(-1.702))})));
}

TEST(FusedNorms, AlsoGiveTheSum) {
  EXPECT_THAT(outputs_of("SkipLayerNormalization",
                         {floats({1, 2}), floats({0, 2}), floats({2, 3}), floats({1, 1}), floats({0, 1})}, {}, 4),
              ElementsAre(is(floats({-1, 4})), is(floats({3})), is(floats({0.5})), is(floats({1, 5}))));
  EXPECT_THAT(output_of("SkipSimplifiedLayerNormalization", {floats({1, 2}), floats({0, 5}), floats({5, 10})}),
              is(floats({1, 14})));
  EXPECT_THAT(run_node("LayerNormalization", 11, {floats({1, 5}), floats({2, 3})}), is(floats({-2, 3})));
  const Tensor ids = tensor(I32, {1, 2}, {1, 0});
  EXPECT_THAT(outputs_of("EmbedLayerNormalization",
                         {ids, kNone, floats({2, 2}, {0, 4, 2, 0}), floats({2, 2}, {0, 0, 6, 0}), kNone, floats({1, 2}),
                          floats({0, 1}), ids},
                         {}, 2),
              ElementsAre(is(floats({1, 2, 2}, {1, -1, 1, -1})), is(tensor(I32, {1}, {1}))));
}

// With queries of zero, attention is the mean of the values that it may see.
TEST(FusedAttention, SeesWhatTheMasksAllow) {
  const Tensor x = floats({1, 3, 1}, {3, 6, 12}), weights = floats({1, 3}, {0, 1, 1});
  const auto attention = [&](const std::optional<Tensor>& mask, int causal) {
    return output_of("Attention", {x, weights, kNone, mask}, {{"num_heads", 1}, {"unidirectional", causal}})
        .reshaped({3});
  };
  EXPECT_THAT(attention(kNone, 1), is(floats({3, 4.5, 7})));
  EXPECT_THAT(attention(tensor(I32, {1}, {2}), 0), is(floats({4.5, 4.5, 4.5})));
  EXPECT_THAT(attention(tensor(I32, {2}, {3, 1}), 0), is(floats({9, 9, 9})));
  EXPECT_THAT(attention(tensor(I32, {1, 3}, {1, 0, 1}), 1), is(floats({3, 3, 7.5})));
  const Tensor token = floats({1, 1, 1}, {0}), past = x.reshaped({1, 1, 3, 1});
  EXPECT_THAT(output_of("MultiHeadAttention", {token, token, token, floats({0, 0, 3}), kNone, kNone, past, past},
                        {{"num_heads", 1}}),
              is(floats({1, 1, 1}, {6})));
}

TEST(FusedAttention, WritesIntoACacheWithRoom) {
  const Tensor token = floats({1, 1, 1}, {9}), cache = floats({1, 1, 4, 1}, {1, 5, 77, 77});
  const Inputs inputs = {floats({1, 1, 2}, {0, 0}), token, token, cache, cache, tensor(I32, {1}, {2}),
                         tensor(I32, {}, {3})};
  const auto attention = [&](const Attr& more) {
    return outputs_of("GroupQueryAttention", inputs, {{"num_heads", 2}, {"kv_num_heads", 1}, more}, 2);
  };
  EXPECT_THAT(attention({"softcap", 2.0}),
              ElementsAre(is(floats({1, 1, 2}, {5, 5})), is(floats({1, 1, 4, 1}, {1, 5, 9, 0}))));
  EXPECT_THAT(attention({"local_window_size", 2})[0], is(floats({1, 1, 2}, {7, 7})));
  EXPECT_THAT(attention({"smooth_softmax", 1})[0], is(floats({1, 1, 2}, {3.75, 3.75})));
  EXPECT_REFUSED(attention({"qk_output", 1}), "'qk_output' is not supported");
}

TEST(FusedAttention, RotatesFromAnOffset) {
  EXPECT_THAT(output_of("RotaryEmbedding",
                        {counting({1, 2, 2}), ints({1}), floats({3, 1}, {1, 0, -1}), floats({3, 1}, {0, 1, 0})}),
              is(floats({1, 2, 2}, {-2, 1, -3, -4})));
}

TEST(Fused, BiasesComeBeforeTheActivation) {
  EXPECT_THAT(output_of("BiasAdd", {floats({1, 1, 2}, {1, 2}), floats({10, 20}), floats({1, 1, 2}, {100, 200})}),
              is(floats({1, 1, 2}, {111, 222})));
  // The first half, 3, times the GELU of the second, 1.
  EXPECT_THAT(output_of("BiasSplitGelu", {floats({1, 1, 2}, {2, -1}), floats({1, 2})}),
              is(floats({1, 1, 1}, {2.5240342})));
  EXPECT_THAT(output_of("GemmFastGelu", {floats({1, 2}, {1, 2}), floats({2, 1}, {3, -2}), floats({2})}),
              is(floats({1, 1}, {0.8411920})));
}

TEST(Fused, NhwcConvHasChannelsLastInItsWeightsToo) {
  EXPECT_THAT(output_of("NhwcConv", {counting({1, 1, 3, 2}), floats({1, 1, 2, 2}, {1, 10, 100, 1000})}),
              is(floats({1, 1, 2, 1}, {4321, 6543})));
}

TEST(MultiHeadAttention, TakesPackedInputs) {
  // Two tokens of one head: queries 0 and 100, keys 1 and 2, values 10 and 20.
  const Tensor packed = floats({1, 2, 1, 3, 1}, {0, 1, 10, 100, 2, 20}), expected = floats({1, 2, 1}, {15, 20});
  EXPECT_THAT(output_of("MultiHeadAttention", {packed}, {{"num_heads", 1}}), is(expected));
  EXPECT_THAT(output_of("MultiHeadAttention", {floats({1, 2, 1}, {0, 100}), floats({1, 2, 1, 2, 1}, {1, 10, 2, 20})},
                        {{"num_heads", 1}}),
              is(expected));
}

}  // namespace
}  // namespace ingot::test
