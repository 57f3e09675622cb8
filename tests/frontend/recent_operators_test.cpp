// The operators of opsets 27 to 29, and two rare older ones, against answers worked out from their definitions.
#include <cmath>

#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

Tensor bytes(const Numbers& values) { return tensor(DType::U8, {std::ssize(values)}, values); }

TEST(Operators, CountNGrams) {
  const Attrs attrs = {{"mode", "TF"},
                       {"min_gram_length", 1},
                       {"max_gram_length", 2},
                       {"max_skip_count", 1},
                       {"ngram_counts", Ints{0, 1}},
                       {"ngram_indexes", Ints{2, 0, 1}},
                       {"pool_int64s", Ints{7, 7, 8, 8, 8}}};
  EXPECT_THAT(run_node("TfIdfVectorizer", 9, {ints({7, 8, 8, 1, 7})}, attrs), is(floats({2, 1, 2})));
}

TEST(Operators, PoolRegions) {
  const Tensor regions = floats({2, 5}, {0, 0, 0, 2, 1, 0, 2, 0, 5, 0});
  EXPECT_THAT(run_node("MaxRoiPool", 22, {counting({1, 1, 3, 3}), regions}, {{"pooled_shape", Ints{1, 2}}}),
              is(floats({2, 1, 1, 2}, {5, 6, 3, 0})));
}

/// With all scores equal, each query gives the mean of the values 1, 2, 3 that it may see.
Tensor mean_of_seen(const std::optional<Tensor>& mask, const std::optional<Tensor>& length, const Attrs& attrs) {
  const Tensor zeros = floats({1, 1, 3, 1}, {0, 0, 0});
  return run_node("Attention", 25, {zeros, zeros, counting({1, 1, 3, 1}), mask, {}, {}, length}, attrs).reshaped({3});
}

TEST(Operators, AttendOnlyToWhatTheMasksLeave) {
  EXPECT_THAT(mean_of_seen({}, {}, {{"left_window_size", 0}, {"right_window_size", 1}}), is(floats({1.5, 2.5, 3})));
  EXPECT_THAT(mean_of_seen({}, ints({2}), {{"is_causal", 1}}), is(floats({0, 1, 1.5})));
  EXPECT_THAT(mean_of_seen(floats({0, 0, -kInf}), {}, {{"softcap", 1.0}}), is(floats({1.5, 1.5, 1.5})));
}

TEST(Operators, CapAttentionInTheOrderOfTheirOpset) {
  const Tensor zeros = floats({1, 1, 2, 1}, {0, 0});
  const auto scores = [&](int opset) {
    return run_node("Attention", opset, {floats({1, 1, 1, 1}, {0}), zeros, zeros, floats({2, -kInf})},
                    {{"softcap", 1.0}, {"qk_matmul_output_mode", 2}}, 4)[3]
        .reshaped({2});
  };
  EXPECT_THAT(scores(24), is(floats({std::tanh(2), -kInf})));
  const Tensor masked =
      run_node("Attention", 23, {floats({1, 1, 1, 1}, {0}), zeros, counting({1, 1, 2, 1}), floats({0, -1e4})},
               {{"softcap", 1.0}});
  EXPECT_EQ(masked.as_double(), 1);
  EXPECT_THAT(scores(25), is(floats({2, -kInf})));
}

TEST(Operators, ConvolveCausallyWithState) {
  EXPECT_THAT(
      run_node("CausalConvWithState", 29,
               {counting({1, 1, 3}), floats({1, 1, 2}, {10, 1}), {}, floats({1, 1, 2}, {8, 9})}, {{"dilation", 2}}, 2),
      ElementsAre(is(floats({1, 1, 3}, {81, 92, 13})), is(floats({1, 1, 2}, {2, 3}))));
}

TEST(Operators, AttendLinearlyByTheGatedDeltaRule) {
  const auto steps = [](double first, double second) { return floats({1, 2, 1}, {first, second}); };
  // The state goes from 0 to 1 * (0.5 * 4) = 2, decays to 1, and then gains 2 * (6 - 1 * 2).
  EXPECT_THAT(run_node("LinearAttention", 27,
                       {steps(1, 3), steps(1, 2), steps(4, 6), {}, steps(0, std::log(0.5)), steps(0.5, 1)},
                       {{"q_num_heads", 1}, {"kv_num_heads", 1}}, 2),
              ElementsAre(is(steps(2, 27)), is(floats({1, 1, 1, 1}, {9}))));
}

TEST(Operators, MultiplyByChosenMatrices) {
  EXPECT_THAT(run_node("GroupedMatMul", 29, {counting({2, 2}), counting({2, 2, 1}), ints({2, 1}, {1, 0})}),
              is(floats({2, 1, 1}, {11, 11})));
  EXPECT_REFUSED(run_node("GroupedMatMul", 29, {counting({1, 2}), counting({2, 2, 1}), ints({1, 1}, {2})}),
                 "out of range");
}

TEST(Operators, PackAndUnpackCodes) {
  EXPECT_THAT(run_node("Pack", 29, {bytes({7, 1, 5})}, {{"bits", 3}}), is(bytes({7 + 8 + 64, 1})));
  EXPECT_THAT(run_node("Unpack", 29, {bytes({2 + 9, 1}), integer(6)}, {{"radix", 3}, {"group_size", 5}}),
              is(bytes({2, 0, 1, 0, 0, 1})));
}

TEST(Operators, DequantizeBlocks) {
  Numbers block(18, 0x88);
  block[0] = 0;
  block[1] = 0xB8;  // The scale is -0.5.
  block[3] = 0x2F;
  Numbers expected(32);
  expected[1] = -3.5;
  expected[17] = 3;
  EXPECT_THAT(run_node("DequantizePacked", 29, {bytes(block)}, {{"format", "gguf:q4_0"}, {"shape", Ints{32}}}),
              is(floats(expected)));
  EXPECT_REFUSED(run_node("DequantizePacked", 29, {bytes(block)}, {{"format", "gguf:iq4_nl"}, {"shape", Ints{32}}}),
                 "is not supported");
}

TEST(Operators, ScatterToTheMeanRoundedDown) {
  EXPECT_THAT(run_node("ScatterElements", 29, {ints({1, 5}), ints({0, 0}), ints({-4, -1})}, {{"reduction", "mean"}}),
              is(ints({-2, 5})));
}

TEST(Operators, AccumulateLogSumExpStably) {
  EXPECT_THAT(run_node("LogCumSumExp", 29, {floats({-kInf, 0, 0, 200})}), is(floats({-kInf, 0, std::log(2), 200})));
}

}  // namespace
}  // namespace ingot::test
