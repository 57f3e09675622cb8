// Variants of operators that ONNX's own test data leaves out.
#include <filesystem>

#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using enum DType;

TEST(EdgeCases, ALongGrowingLoopStillHeedsItsCondition) {
  OnnxGraph body;
  body.inputs({"i", "go", "list"}).weight("last", integer(4500)).weight("one", floats({1}));
  body.node("Less", {"i", "last"}, {"more"})
      .node("Concat", {"list", "one"}, {"longer"}, {{"axis", 0}})
      .outputs({"more", "longer"});
  OnnxGraph graph;
  graph.input("x", {"1"}).weight("trips", integer(6000)).weight("yes", boolean(true));
  graph.node("Loop", {"trips", "yes", "x"}, {"y"}, {{"body", body}}).outputs({"y"});
  EXPECT_EQ(run(graph.model(), {floats({7})})[0].shape(), Ints{4502});
}

TEST(EdgeCases, DataThatAConditionReadsIsNeverBound) {
  OnnxGraph flat, tall, graph;
  flat.node("Identity", {"x"}, {"a"}).outputs({"a"});
  tall.weight("axis", ints({0})).node("Unsqueeze", {"x", "axis"}, {"b"}).outputs({"b"});
  graph.input("x", {"1"}).weight("zero", floats({0})).node("Less", {"x", "zero"}, {"c"});
  graph.node("If", {"c"}, {"y"}, {{"then_branch", flat}, {"else_branch", tall}}).outputs({"y"});
  EXPECT_REFUSED(read(graph.model(), with_examples({floats({1})})), "data in input 'x'");
}

TEST(EdgeCases, ASequenceIsIndexedAtRunTime) {
  OnnxGraph graph;
  graph.input("k", {}, I64).weight("a", floats({1})).weight("b", floats({2}));
  graph.node("SequenceConstruct", {"a", "b"}, {"s"}).node("SequenceAt", {"s", "k"}, {"y"}).outputs({"y"});
  EXPECT_EQ(read(graph.model()).graph.input_names, Texts{"k"});
  EXPECT_THAT(run(graph.model(), {integer(-1)})[0], is(floats({2})));
}

TEST(EdgeCases, AWholeCropChangesNothing) {
  const Attrs attrs = {{"coordinate_transformation_mode", "tf_crop_and_resize"}, {"nearest_mode", "floor"}};
  EXPECT_THAT(run_node("Resize", 18, {counting({50}), floats({0, 1}), {}, ints({50})}, attrs), is(counting({50})));
}

TEST(EdgeCases, IntegersAreRoundedOnlyAtTheEnd) {
  EXPECT_THAT(run_node("GridSample", 20, {tensor(I32, {1, 1, 1, 2}, {100, 200}), floats({1, 1, 1, 2}, {0, 0})}),
              is(tensor(I32, {1, 1, 1, 1}, {150})));
  const Tensor three = tensor(I32, {1, 1}, {3});
  EXPECT_EQ(run_node("Gemm", 13, {three, three, three}, {{"alpha", 0.5}, {"beta", 0.5}}).as_int(), 6);
  EXPECT_EQ(run_node("ReduceMean", 18, {tensor(I32, {3}, {2e9, 2e9, 17})}).as_int(), 1333333339);
  EXPECT_THAT(run_node("Pow", 15, {floats({-1}), ints({16777217})}), is(floats({-1})));
}

TEST(EdgeCases, SequenceLengthsAreChecked) {
  EXPECT_REFUSED(run_node("ReverseSequence", 10, {counting({2, 1}), ints({-1})}), "out of range");
  const Tensor one = floats({1, 1, 1}, {1});
  EXPECT_REFUSED(run_node("RNN", 14, {counting({3, 1, 1}), one, one, {}, tensor(I32, {1}, {7})}, {{"hidden_size", 1}}),
                 "out of range");
}

TEST(EdgeCases, AModelAndItsDataMayBothBeLinks) {
  const std::string location = bytes_field(1, "location") + bytes_field(2, "w.bin");
  OnnxGraph graph;
  graph.field(5, tensor_header("w", F32, {1}) + bytes_field(13, location) + number_field(14, 1));
  const Folder store, snapshot;
  std::filesystem::create_symlink(store.write("1f", graph.node("Neg", {"w"}, {"y"}).outputs({"y"}).model()),
                                  snapshot.path("m.onnx"));
  std::filesystem::create_symlink(store.write("2e", floats({3}).bytes().str()), snapshot.path("w.bin"));
  EXPECT_EQ(read_model(snapshot.path("m.onnx"), {}).graph.output_names, Texts{"y"});
}

}  // namespace
}  // namespace ingot::test
