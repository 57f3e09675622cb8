// Gradients of ONNX models at the points where the usual formulas give NaN. The answers are worked out.
#include "frontend/grad/backward.h"
#include "ir/evaluate.h"
#include "ir/text.h"
#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

/// `inputs` are the model's own, then the gradient of its output.
Tensors gradients(const OnnxGraph& graph, const Texts& names, Tensors inputs) {
  const Model model = read(graph.model(), {.grads = names});
  for (const NamedTensor& weight : model.graph.weights) inputs.insert(inputs.end() - 1, weight.tensor);
  return evaluate(frontend::differentiate(model.graph, names).graph, inputs);
}

TEST(Gradients, LeaveOutWhatIsNotSelected) {
  OnnxGraph graph;
  graph.input("x", {"3"}).weight("zero", floats({0})).weight("scale", floats({2}));
  graph.node("Sqrt", {"x"}, {"root"})
      .node("Mul", {"root", "scale"}, {"scaled"})
      .node("Greater", {"x", "zero"}, {"positive"});
  graph.node("Where", {"positive", "scaled", "x"}, {"y"}).outputs({"y"});
  EXPECT_THAT(gradients(graph, {"x", "scale"}, {floats({-1, 0, 4}), floats({1, 1, 1})}),
              testing::ElementsAre(is(floats({1, 1, 0.5})), is(floats({2}))));
}

TEST(Gradients, LeaveOutTheRowsOfAProductThatAreNotSelected) {
  OnnxGraph graph;
  graph.input("x", {"2", "2"}).input("real", {"2", "1"}, DType::Bool).weight("zero", floats({0}));
  graph.node("Constant", {}, {"w"}, {{"value", floats({2, 1}, {3, 5})}}).node("MatMul", {"x", "w"}, {"product"});
  graph.node("Where", {"real", "product", "zero"}, {"y"}).outputs({"y"});
  const auto of_weights = [&](const Numbers& real) {
    return gradients(graph, {"w"},
                     {floats({2, 2}, {1, 2, kNaN, 4}), tensor(DType::Bool, {2, 1}, real), floats({2, 1}, {10, 10})})[0];
  };
  EXPECT_THAT(of_weights({1, 0}), is(floats({2, 1}, {10, 20})));
  EXPECT_THAT(of_weights({1, 1}), is(floats({2, 1}, {kNaN, 60})));
}

TEST(Gradients, OfAProductWithZerosAreThoseOfTheOtherFactors) {
  OnnxGraph graph;
  graph.input("x", {"3", "3"}).weight("axes", ints({1})).node("ReduceProd", {"x", "axes"}, {"y"}).outputs({"y"});
  EXPECT_THAT(gradients(graph, {"x"}, {floats({3, 3}, {2, 3, 4, 2, 0, 4, 0, 0, 4}), floats({3, 1}, {1, 1, 1})})[0],
              is(floats({3, 3}, {12, 8, 6, 0, 8, 0, 0, 0, 0})));
}

TEST(Gradients, OfHalfPrecisionWeightsHaveTheirType) {
  OnnxGraph graph;
  graph.input("x", {"2"}, DType::F16)
      .weight("w", tensor(DType::F16, {1}, {3}))
      .node("Mul", {"x", "w"}, {"y"})
      .outputs({"y"});
  EXPECT_EQ(gradients(graph, {"w"}, {tensor(DType::F16, {2}, {1, 2}), tensor(DType::F16, {2}, {4, 8})})[0],
            tensor(DType::F16, {1}, {20}));
}

TEST(Gradients, KeepTheirKinksInText) {
  OnnxGraph graph;
  graph.input("x", {"2"}).node("Relu", {"x"}, {"y"}).outputs({"y"});
  const Graph parsed = parse_graph(print_graph(read(graph.model()).graph), "");
  EXPECT_THAT(evaluate(frontend::differentiate(parsed, {"x"}).graph, {floats({0, 1}), floats({5, 5})})[0],
              is(floats({0, 5})));
}

}  // namespace
}  // namespace ingot::test
