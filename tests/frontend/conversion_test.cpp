// Narrow types and ONNX's quantized operators, against answers worked out from their definitions.
#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using enum DType;
using testing::ElementsAre;

Tensor list(DType dtype, const Numbers& values) { return tensor(dtype, {std::ssize(values)}, values); }
Tensor one(DType dtype, double value) { return Tensor::scalar(dtype, value); }

Tensor stored(DType dtype, int64_t count, const std::string& elements) {
  OnnxGraph graph;
  return run(graph.field(5, tensor_header("w", dtype, {count}) + elements).outputs({"w"}).model(), {})[0];
}

TEST(NarrowTypes, AreReadFromBytesOrIntegers) {
  EXPECT_THAT(stored(I4, 3, bytes_field(9, "\x8F\x07")), is(list(I4, {-1, -8, 7})));
  EXPECT_THAT(stored(U2, 5, number_field(5, 0b11100100) + number_field(5, 2)), is(list(U2, {0, 1, 2, 3, 2})));
  EXPECT_THAT(stored(F4E2M1, 2, bytes_field(9, "\x1F")), is(list(F4E2M1, {-6, 0.5})));
  EXPECT_THAT(stored(F16, 1, number_field(5, 0xC100)), is(list(F16, {-2.5})));
  EXPECT_REFUSED(stored(I4, 3, number_field(5, 0)), "it holds 1 bytes, but needs 2");
}

TEST(NarrowTypes, AreWidenedOnlyForArithmetic) {
  const auto primitives_of = [](const std::string& op, const Attrs& attrs) {
    OnnxGraph graph;
    graph.input("x", {"2"}, F16).node(op, {"x", "x"}, {"y"}, attrs).outputs({"y"});
    return primitives(read(graph.model()).graph.body);
  };
  EXPECT_THAT(primitives_of("Concat", {{"axis", 0}}), ElementsAre("concat"));
  EXPECT_THAT(primitives_of("Add", {}), ElementsAre("cast", "cast", "add", "cast"));
  EXPECT_THAT(run_node("Add", 18, {list(F16, {2048, 2048}), list(F16, {1, 3})}), is(list(F16, {2048, 2052})));
  EXPECT_THAT(run_node("Pow", 18, {floats({3}), list(BF16, {7})}), is(floats({2187})));
  EXPECT_THAT(run_node("LayerNormalization", 18, {list(F16, {1, 5}), list(F16, {1, 3})}, {}, 3),
              ElementsAre(is(list(F16, {-1, 3})), is(floats({3})), is(floats({0.5}))));
  EXPECT_EQ(run_node("MelWeightMatrix", 18, {integer(2), integer(8), integer(80), one(F16, 0), one(F16, 40)}).dtype(),
            F32);
  for (const char* op : {"RandomUniformLike", "RandomNormalLike"}) {
    EXPECT_EQ(run_node(op, 22, {list(F16, {0})}).dtype(), F16);
    EXPECT_EQ(run_node(op, 22, {list(F16, {0})}, {{"dtype", 1}}).dtype(), F32);
    EXPECT_EQ(run_node(op, 22, {floats({0})}, {{"dtype", 16}}).dtype(), BF16);
  }
  EXPECT_REFUSED(run_node("Neg", 18, {list(I4, {1})}), "it does not take i4");
}

TEST(Cast, SaturatesUnlessToldNotTo) {
  const Tensor x = floats({17, 1e6, -kInf, kNaN});
  EXPECT_THAT(run_node("Cast", 24, {x}, {{"to", 17}}), is(list(F8E4M3FN, {16, 448, -448, kNaN})));
  EXPECT_THAT(run_node("Cast", 24, {x}, {{"to", 19}, {"saturate", 0}}), is(list(F8E5M2, {16, kInf, -kInf, kNaN})));
  EXPECT_THAT(run_node("Cast", 24, {x}, {{"to", 18}}), is(list(F8E4M3FNUZ, {16, 240, -240, kNaN})));
  EXPECT_THAT(run_node("Cast", 23, {x}, {{"to", 18}}), is(list(F8E4M3FNUZ, {16, 240, kNaN, kNaN})));
  EXPECT_THAT(run_node("CastLike", 24, {floats({-9, 2.9}), list(I4, {})}), is(list(I4, {7, 2})));
}

TEST(Cast, RoundsToAPowerOfTwoAsTold) {
  const auto powers = [](const char* mode, int saturate) {
    const Attrs attrs = {{"to", 24}, {"round_mode", mode}, {"saturate", saturate}};
    return run_node("Cast", 24, {floats({4, 5, 6, 0, kInf})}, attrs).retyped(U8);
  };
  EXPECT_THAT(powers("up", 1), is(list(U8, {129, 130, 130, 0, 254})));
  EXPECT_THAT(powers("down", 1), is(list(U8, {129, 129, 129, 0, 254})));
  EXPECT_THAT(powers("nearest", 0), is(list(U8, {129, 129, 130, 255, 255})));
}

TEST(BitCast, KeepsTheBits) {
  EXPECT_THAT(run_node("BitCast", 26, {floats({1})}, {{"to", 6}}), is(list(I32, {0x3F800000})));
  EXPECT_THAT(run_node("BitCast", 26, {list(I4, {-1})}, {{"to", 23}}), is(list(F4E2M1, {-6})));
  EXPECT_THAT(run_node("BitCast", 26, {list(F4E2M1, {-6})}, {{"to", 22}}), is(list(I4, {-1})));
  EXPECT_REFUSED(run_node("BitCast", 26, {list(U4, {1})}, {{"to", 2}}), "another width");
}

TEST(Quantize, TakesBlocksAndNarrowTypes) {
  const Attrs blocks = {{"axis", 0}, {"block_size", 2}};
  EXPECT_THAT(run_node("QuantizeLinear", 21, {floats({2.5, 90, -9}), floats({1, 2}), list(I4, {1, 0})}, blocks),
              is(list(I4, {3, 7, -4})));
  EXPECT_THAT(run_node("DequantizeLinear", 21, {list(U4, {3, 7, 15}), list(F16, {1, 2}), list(U4, {4, 8})}, blocks),
              is(list(F16, {-1, 3, 14})));
  EXPECT_THAT(run_node("QuantizeLinear", 21, {floats({0.75, 1e4}), one(F32, 2)}, {{"output_dtype", 17}}),
              is(list(F8E4M3FN, {0.375, 448})));
  EXPECT_THAT(run_node("DequantizeLinear", 24, {list(F4E2M1, {1.5}), one(F8E8M0, 4)}, {{"output_dtype", 16}}),
              is(list(BF16, {6})));
}

TEST(Quantize, DividesInTheStatedPrecision) {
  const auto quantized = [](int precision) {
    return run_node("QuantizeLinear", 23, {floats({2.5005}), one(F32, 1)}, {{"precision", precision}}).as_int();
  };
  EXPECT_EQ(quantized(1), 3);
  EXPECT_EQ(quantized(10), 2);
}

TEST(Quantize, ChoosesAScaleThatCoversZero) {
  EXPECT_THAT(run_node("DynamicQuantizeLinear", 11, {floats({-10, 7, 500})}, {}, 3),
              ElementsAre(is(list(U8, {0, 9, 255})), is(one(F32, 2)), is(one(U8, 5))));
  EXPECT_THAT(run_node("DynamicQuantizeLinear", 11, {floats({0})}, {}, 2),
              ElementsAre(is(list(U8, {0})), is(one(F32, 1))));
}

TEST(IntegerProducts, PadWithTheZeroPoint) {
  const Tensor x = tensor(U8, {1, 1, 2}, {11, 13}), w = tensor(I8, {2, 1, 2}, {1, 2, 4, 0});
  const Attrs pads = {{"pads", Ints{1, 0}}};
  EXPECT_THAT(run_node("ConvInteger", 10, {x, w, one(U8, 10), list(I8, {0, 1})}, pads),
              is(tensor(I32, {1, 2, 2}, {2, 7, -1, 0})));
  EXPECT_THAT(run_node("QLinearConv", 10,
                       {x, one(F32, 1), one(U8, 10), w, floats({1, 600}), list(I8, {0, 1}), one(F32, 2), one(U8, 7),
                        list(I32, {3, 0})},
                       pads),
              is(tensor(U8, {1, 2, 2}, {9, 12, 0, 7})));
}

TEST(IntegerProducts, TakeParametersPerRowAndColumn) {
  const Tensor a = tensor(U8, {2, 2}, {2, 3, 4, 5}), b = tensor(I8, {2, 2}, {1, 2, 3, 4});
  EXPECT_THAT(run_node("MatMulInteger", 10, {a, b, list(U8, {1, 4}), list(I8, {0, 2})}),
              is(tensor(I32, {2, 2}, {7, 4, 3, 2})));
  EXPECT_THAT(
      run_node("QLinearMatMul", 21,
               {a, floats({1, 2}), list(U8, {1, 4}), b, floats({1, 40}), list(I8, {0, 2}), one(F32, 1), one(I8, -3)}),
      is(tensor(I8, {2, 2}, {4, 127, 3, 127})));
  EXPECT_REFUSED(run_node("MatMulInteger", 10, {a, b, tensor(U8, {1, 2}, {1, 4})}), "varies along the axis");
}

}  // namespace
}  // namespace ingot::test
