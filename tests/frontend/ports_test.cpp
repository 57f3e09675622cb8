#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

TEST(Ports, HaveTheScaleThatTheModelUses) {
  OnnxGraph graph;
  graph.input("x", {"2"}, DType::I8).input("other", {"2"}, DType::I8);
  graph.weight("half", floats({}, {0.5})).weight("two", floats({}, {2})).weight("zero", tensor(DType::I8, {}, {-3}));
  graph.node("DequantizeLinear", {"x", "half", "zero"}, {"a"}).node("QuantizeLinear", {"a", "two"}, {"y"});
  graph.node("DequantizeLinear", {"other", "half"}, {"b"}).node("DequantizeLinear", {"other", "two"}, {"c"});
  EXPECT_EQ(read(graph.outputs({"y", "b", "c"}).model()).graph.quantization,
            (PortQuantization{{{"x", {0.5, -3}}}, {{"y", {2, 0}}}}));
}

TEST(Ports, IrTextMayStartWithAMarkOrAComment) {
  const Model model = read("\xEF\xBB\xBF// A note.\r\ningot-ir 1 input %x: u8[] \"x\" scale 2 zero 1 output %x \"y\"");
  EXPECT_EQ(model.graph.quantization, (PortQuantization{.inputs = {{"x", {2, 1}}}}));
}

}  // namespace
}  // namespace ingot::test
