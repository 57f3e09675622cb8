// Sizes that are left to run time.
#include <llvm/ADT/STLExtras.h>

#include "frontend/negative_sizes.h"
#include "ir/evaluate.h"
#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

/// With n from 1 to 8.
Model read_ranged(OnnxGraph graph) { return read(graph.outputs({"y"}).model(), {.ranges = {{"n", {1, 8}}}}); }

Tensor call(const Model& model, const Tensors& inputs) { return evaluate(model.graph, inputs)[0]; }

TEST(RunTimeSize, BecomesASymbolOfTheGraph) {
  OnnxGraph graph;
  graph.input("a", {"2 b", "2.b"}).node("Transpose", {"a"}, {"y"}).outputs({"y"});
  const Model model = read(graph.model(), {.ranges = {{"2 b", {1, 4}}, {"2.b", {0, 3}}}});
  EXPECT_EQ(cat(*model.graph.body.results[0]), "f32[$n2_b1, $n2_b]");
  EXPECT_EQ(model.graph.sizes.at(1).name, "2.b");
  EXPECT_THAT(call(model, {counting({2, 2})}), is(floats({2, 2}, {1, 3, 2, 4})));
}

TEST(RunTimeSize, SurvivesAChainOfCrops) {
  OnnxGraph graph;
  graph.input("v0", {"n"}).weight("one", ints({1})).weight("last", ints({-1}));
  for (int k = 0; k < 20; ++k) graph.node("Slice", {cat("v", k), "one", "last"}, {cat("v", k + 1)});
  const Model model = read(graph.outputs({"v20"}).model(), {.ranges = {{"n", {0, 200}}}});
  EXPECT_THAT(call(model, {counting({42})}), is(floats({21, 22})));
  EXPECT_EQ(call(model, {counting({7})}).size(), 0);
}

TEST(RunTimeSize, StaysExactThroughSamePadding) {
  OnnxGraph graph;
  graph.input("v0", {"1", "1", "n"});
  for (int k = 0; k < 8; ++k) {
    graph.node("MaxPool", {cat("v", k)}, {cat("v", k + 1)},
               {{"auto_pad", "SAME_UPPER"}, {"kernel_shape", Ints{3}}, {"strides", Ints{2}}});
  }
  const Model model = read(graph.outputs({"v8"}).model(), {.ranges = {{"n", {1, 1000}}}});
  EXPECT_EQ(max_elements(model.graph.body.results[0]->shape), 4);
  EXPECT_THAT(call(model, {counting({1, 1, 512})}), is(floats({1, 1, 2}, {511, 512})));
}

TEST(RunTimeSize, MustHoldTheExamples) {
  const std::string bytes = OnnxGraph().input("x", {"n"}).node("Neg", {"x"}, {"y"}).outputs({"y"}).model();
  ReadOptions options = with_examples({counting({9})});
  options.ranges = {{"n", {1, 8}}};
  EXPECT_REFUSED(read(bytes, options), "the size 'n' is 9, outside 1..8");
}

TEST(RunTimeSize, CanBeNamedByTheUser) {
  OnnxGraph graph;
  graph.input("a", {"?"}).input("b", {"other"}).node("Add", {"a", "b"}, {"y"}).outputs({"y"});
  const Model model = read(graph.model(), {.ranges = {{"N", {1, 4}}}, .shapes = {{"a", {"N"}}, {"b", {"N"}}}});
  EXPECT_EQ(cat(*model.graph.body.results[0]), "f32[$N]");
}

TEST(RunTimeSize, IsCheckedWhereItMustAgree) {
  OnnxGraph graph;
  graph.input("x", {"n"}).node("Split", {"x"}, {"a", "b"}, {{"num_outputs", 2}}).node("Mul", {"a", "b"}, {"y"});
  const Model model = read_ranged(graph);
  EXPECT_THAT(call(model, {counting({4})}), is(floats({3, 8})));
  EXPECT_THROW(call(model, {counting({5})}), Error);
}

TEST(RunTimeSize, IsCheckedOnceWhereItMayBeNegative) {
  OnnxGraph graph;
  graph.input("x", {"1", "1", "n"}).weight("w", counting({1, 1, 2}));
  graph.node("ConvTranspose", {"x", "w"}, {"z"}, {{"pads", Ints{2, 1}}}).node("Neg", {"z"}, {"y"});
  Model model = read_ranged(graph);
  frontend::check_for_negative_sizes(model.graph);
  EXPECT_EQ(llvm::count_if(model.graph.body.nodes, [](const auto& node) { return node->op == Op::Symbol; }), 1);
  EXPECT_THAT(call(model, {counting({1, 1, 3})}), is(floats({1, 1, 1}, {-7})));
}

TEST(RunTimeSize, IsRefusedWhereItCannotAgree) {
  EXPECT_REFUSED(read_ranged(OnnxGraph().input("x", {"n"}).node("Squeeze", {"x"}, {"y"})), "with --dim n=N");
  EXPECT_REFUSED(read_ranged(OnnxGraph().input("x", {"n"}).input("w", {"9"}).node("MatMul", {"x", "w"}, {"y"})),
                 "cannot multiply");
}

TEST(RunTimeSize, ReshapesIntoBlocks) {
  OnnxGraph graph;
  graph.input("x", {"n"}).weight("pairs", ints({-1, 2})).node("Reshape", {"x", "pairs"}, {"y"});
  const Model model = read_ranged(graph);
  EXPECT_THAT(call(model, {counting({6})}), is(counting({3, 2})));
  EXPECT_THROW(call(model, {counting({7})}), Error);
}

TEST(RunTimeSize, FlowsThroughGathersAndProducts) {
  OnnxGraph graph;
  graph.input("x", {"2", "n", "1"}).weight("axes", ints({-2, 0})).node("Shape", {"x"}, {"shape"});
  graph.node("Gather", {"shape", "axes"}, {"sizes"}).node("ReduceProd", {"sizes"}, {"count"});
  EXPECT_EQ(cat(*read_ranged(graph.node("Reshape", {"x", "count"}, {"y"})).graph.body.results[0]), "f32[2 * $n]");
}

TEST(RunTimeSize, FlowsThroughFloats) {
  OnnxGraph graph;
  graph.input("x", {"n"}).weight("three", floats({}, {3})).node("Shape", {"x"}, {"size"});
  graph.node("Cast", {"size"}, {"real"}, {{"to", 1}}).node("Div", {"real", "three"}, {"third"});
  graph.node("Ceil", {"third"}, {"up"}).node("Cast", {"up"}, {"count"}, {{"to", 7}});
  const Model model = read_ranged(graph.node("Expand", {"three", "count"}, {"y"}));
  EXPECT_THAT(call(model, {counting({3})}), is(floats({3})));
  EXPECT_THAT(call(model, {counting({4})}), is(floats({3, 3})));
}

TEST(RunTimeSize, IsResized) {
  const auto resized = [](double scale, const char* mode) {
    OnnxGraph graph;
    graph.input("x", {"n"})
        .weight("scale", floats({scale}))
        .node("Resize", {"x", "", "scale"}, {"y"}, {{"mode", mode}});
    return read_ranged(graph);
  };
  EXPECT_THAT(call(resized(2, "nearest"), {counting({2})}), is(floats({1, 1, 2, 2})));
  EXPECT_THAT(call(resized(2, "linear"), {counting({2})}), is(floats({1, 1.25, 1.75, 2})));
  EXPECT_THAT(call(resized(0.5, "linear"), {counting({5})}), is(floats({1.5, 3.5})));
  EXPECT_THAT(call(resized(0.4, "linear"), {counting({5})}), is(floats({1.75, 4.25})));
}

TEST(DataDependentSize, BindsNoInput) {
  OnnxGraph graph;
  graph.input("x", {"3"}).input("mask", {"3"}, DType::I64).weight("zero", ints({0}));
  graph.node("ReduceSum", {"mask"}, {"count"}).node("Slice", {"x", "zero", "count"}, {"y"}).outputs({"y"});
  const Model model = read(graph.model(), with_examples({counting({3}), ints({1, 1, 1})}));
  EXPECT_THAT(model.graph.input_names, ElementsAre("x", "mask"));
  EXPECT_THAT(call(model, {counting({3}), ints({1, 1, 0})}), is(floats({1, 2})));
}

}  // namespace
}  // namespace ingot::test
