// Symbolic integers, control flow and sequences.
#include "ir/evaluate.h"
#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

/// Has x of five elements, an integer `shift`, and some constants.
OnnxGraph shift_graph() {
  OnnxGraph graph;
  graph.input("x", {"5"}).input("shift", {}, DType::I64).weight("zero", ints({0})).weight("one", ints({1}));
  return graph.weight("five", ints({5})).weight("end", ints({std::numeric_limits<int64_t>::max()})).outputs({"y"});
}

/// Joins `head` and `tail` swapped, and expects numpy.roll for every shift up to `reach`.
void expect_roll(OnnxGraph graph, int64_t reach) {
  graph.node("Concat", {"tail", "head"}, {"y"}, {{"axis", 0}});
  const Model model = read(graph.model(), with_examples({counting({5}), integer(1)}));
  ASSERT_THAT(model.graph.input_names, ElementsAre("x", "shift"));
  for (int64_t shift = -reach; shift <= reach; ++shift) {
    Numbers rolled;
    for (int64_t i = 0; i < 5; ++i) rolled.push_back(1 + ((i - shift) % 5 + 5) % 5);
    EXPECT_THAT(evaluate(model.graph, {counting({5}), integer(shift)})[0], is(floats(rolled))) << shift;
  }
}

OnnxGraph with_cut_by_mod() {
  return shift_graph().node("Sub", {"five", "shift"}, {"difference"}).node("Mod", {"difference", "five"}, {"cut"});
}

TEST(RunTimeBounds, SpelledTwiceShareASymbol) {
  OnnxGraph graph = shift_graph();
  graph.node("Neg", {"shift"}, {"a"}).node("Unsqueeze", {"a", "zero"}, {"from"});
  graph.node("Reshape", {"shift", "one"}, {"b"}).node("Neg", {"b"}, {"to"});
  expect_roll(graph.node("Slice", {"x", "from", "end"}, {"tail"}).node("Slice", {"x", "zero", "to"}, {"head"}), 5);
}

TEST(RunTimeBounds, StaySymbolicAfterAModulo) {
  OnnxGraph graph = with_cut_by_mod();
  graph.node("Sub", {"five", "cut"}, {"rest"}).node("Add", {"cut", "rest"}, {"all"});
  expect_roll(graph.node("Slice", {"x", "cut", "all"}, {"tail"}).node("Slice", {"x", "zero", "cut"}, {"head"}), 12);
}

TEST(RunTimeBounds, SplitARoll) {
  OnnxGraph graph = with_cut_by_mod();
  graph.node("Sub", {"five", "cut"}, {"rest"}).node("Concat", {"cut", "rest"}, {"sizes"}, {{"axis", 0}});
  expect_roll(graph.node("Split", {"x", "sizes"}, {"head", "tail"}), 12);
}

TEST(RunTimeBounds, OfASplitMustAddUp) {
  OnnxGraph graph;
  graph.input("x", {"4"}).input("sizes", {"3"}, DType::I64).node("Split", {"x", "sizes"}, {"a", "b", "c"});
  const Model model = read(graph.node("Concat", {"c", "b", "a"}, {"y"}, {{"axis", 0}}).outputs({"y"}).model());
  EXPECT_THAT(evaluate(model.graph, {counting({4}), ints({1, 2, 1})})[0], is(floats({4, 2, 3, 1})));
  EXPECT_THROW(evaluate(model.graph, {counting({4}), ints({1, 2, 2})}), Error);
  EXPECT_THROW(evaluate(model.graph, {counting({4}), ints({-1, 4, 1})}), Error);
}

TEST(RunTimeBounds, ThatReachAnOutputsShapeNeedAConstant) {
  OnnxGraph graph = shift_graph();
  graph.node("Reshape", {"shift", "one"}, {"from"}).node("Slice", {"x", "from", "end"}, {"y"});
  EXPECT_REFUSED(read(graph.model()), "shape of output 'y' is known only at run time; fix it with --const shift=VALUE");
  EXPECT_THAT(run(graph.model(), {counting({5}), integer(-2)})[0], is(floats({4, 5})));
}

TEST(RunTimeBounds, FlowThroughShapeArithmetic) {
  OnnxGraph graph = with_cut_by_mod();
  graph.node("Slice", {"x", "cut", "end"}, {"part"}).node("Shape", {"part"}, {"length"});
  graph.node("Concat", {"one", "length"}, {"shape"}, {{"axis", 0}}).node("Reshape", {"part", "shape"}, {"row"});
  const Model model = read(graph.node("ReduceMean", {"row"}, {"y"}, {{"keepdims", 0}}).model());
  EXPECT_THAT(evaluate(model.graph, {counting({5}), integer(2)})[0], is(floats({}, {4.5})));
}

OnnxGraph choice_between(const std::string& otherwise) {
  const OnnxGraph if_true = OnnxGraph().node("Neg", {"late"}, {"t"}).outputs({"t"});
  const OnnxGraph if_false = OnnxGraph().node(otherwise, {"late"}, {"e"}).outputs({"e"});
  OnnxGraph graph;
  graph.input("c", {}, DType::Bool).input("x", {"2"});
  graph.node("If", {"c"}, {"y"}, {{"then_branch", if_true}, {"else_branch", if_false}});
  return graph.node("Abs", {"x"}, {"late"}).outputs({"y"});
}

TEST(If, BranchesAtRunTime) {
  const Model model = read(choice_between("Sqrt").model());
  EXPECT_THAT(evaluate(model.graph, {boolean(true), floats({-4, 9})})[0], is(floats({-4, -9})));
  EXPECT_THAT(evaluate(model.graph, {boolean(false), floats({-4, 9})})[0], is(floats({2, 3})));
}

TEST(If, GivesTheSizeOfTheBranchThatRan) {
  const Model model = read(choice_between("ReduceSum").model());
  EXPECT_THAT(evaluate(model.graph, {boolean(true), floats({-4, 9})})[0], is(floats({-4, -9})));
  EXPECT_THAT(evaluate(model.graph, {boolean(false), floats({-4, 9})})[0], is(floats({1}, {13})));
}

TEST(If, NeedsItsConditionWhenTheTypesDiffer) {
  const std::string bytes = choice_between("Size").model();
  EXPECT_REFUSED(read(bytes), "the branches give different types or ranks; fix it with --const c=VALUE");
  const Model model = read(bytes, {.constants = {{"c", "false"}}});
  EXPECT_THAT(primitives(model.graph.body), Not(Contains("if")));
  EXPECT_THAT(evaluate(model.graph, {floats({-4, 9})})[0], is(integer(2)));
}

/// Doubles x on each trip, and also scans it out. `goes_on` is `again`, handed on, or `small`, which is x < 10.
OnnxGraph doubling(const Texts& inputs, const std::string& goes_on) {
  OnnxGraph body;
  body.inputs({"i", "again", "v"}).node("Add", {"v", "v"}, {"twice"}).node("Less", {"twice", "ten"}, {"small"});
  OnnxGraph graph;
  graph.input("x", {}).weight("ten", floats({}, {10})).weight("three", integer(3)).weight("yes", boolean(true));
  return graph.node("Loop", inputs, {"last", "all"}, {{"body", body.outputs({goes_on, "twice", "twice"})}});
}

TEST(Loop, RunsItsTrips) {
  const Model model = read(doubling({"three", "yes", "x"}, "again").outputs({"last", "all"}).model());
  EXPECT_THAT(primitives(model.graph.body), Contains("loop"));
  EXPECT_THAT(evaluate(model.graph, {floats({}, {5})}), ElementsAre(is(floats({}, {40})), is(floats({10, 20, 40}))));
}

TEST(Loop, StopsEarlyWithOnlyTheRowsItReached) {
  const Model model = read(doubling({"three", "yes", "x"}, "small").outputs({"all"}).model());
  EXPECT_THAT(evaluate(model.graph, {floats({}, {1})})[0], is(floats({2, 4, 8})));
  EXPECT_THAT(evaluate(model.graph, {floats({}, {3})})[0], is(floats({6, 12})));
}

TEST(Loop, WithoutABoundTakesOneFromTheUser) {
  const std::string bytes = doubling({"", "yes", "x"}, "small").outputs({"all"}).model();
  EXPECT_REFUSED(read(bytes), "unless --max-trips N bounds it");
  const Model model = read(bytes, {.max_trips = 3});
  EXPECT_THAT(evaluate(model.graph, {floats({}, {2})})[0], is(floats({4, 8, 16})));
  EXPECT_THROW(evaluate(model.graph, {floats({}, {1})}), Error);
}

TEST(Loop, FindsItsBoundInACounter) {
  OnnxGraph body;
  body.inputs({"i", "c", "k"}).node("Gather", {"x", "k"}, {"item"}).node("Add", {"k", "two"}, {"next"});
  body.node("Less", {"next", "n"}, {"inside"}).node("Less", {"item", "four"}, {"small"});
  body.node("And", {"inside", "small"}, {"again"}).outputs({"again", "next", "item"});
  OnnxGraph graph;
  graph.input("x", {"n"}).node("Size", {"x"}, {"n"}).weight("zero", integer(0)).weight("two", integer(2));
  graph.weight("four", floats({}, {4})).weight("yes", boolean(true));
  graph.node("Loop", {"", "yes", "zero"}, {"", "y"}, {{"body", body}}).outputs({"y"});
  const Model model = read(graph.model(), {.ranges = {{"n", {1, 9}}}});
  EXPECT_EQ(max_elements(model.graph.body.results[0]->shape), 5);
  EXPECT_THAT(evaluate(model.graph, {counting({4})})[0], is(floats({1, 3})));
  EXPECT_THAT(evaluate(model.graph, {counting({9})})[0], is(floats({1, 3, 5})));
}

TEST(Loop, CarriesAValueThatGrows) {
  OnnxGraph body;
  body.inputs({"i", "c", "v"}).node("ReduceSum", {"v"}, {"sum"}).node("Concat", {"v", "sum"}, {"w"}, {{"axis", 0}});
  body.node("Less", {"sum", "ten"}, {"small"}).outputs({"small", "w"});
  OnnxGraph graph;
  graph.input("x", {"2"}).weight("ten", floats({}, {10})).weight("most", integer(4)).weight("yes", boolean(true));
  const Model model = read(graph.node("Loop", {"most", "yes", "x"}, {"y"}, {{"body", body}}).outputs({"y"}).model());
  EXPECT_THAT(evaluate(model.graph, {floats({1, 2})})[0], is(floats({1, 2, 3, 6, 12})));
  EXPECT_THAT(evaluate(model.graph, {floats({1, 0})})[0], is(floats({1, 0, 1, 2, 4, 8})));
}

TEST(Loop, TakesItsTripCountAtRunTime) {
  const OnnxGraph body = OnnxGraph().inputs({"i", "c", "v"}).node("Add", {"v", "i"}, {"w"}).outputs({"c", "w"});
  OnnxGraph graph;
  graph.input("n", {}, DType::I64).node("Loop", {"n", "", "n"}, {"y"}, {{"body", body}}).outputs({"y"});
  const Model model = read(graph.model());
  EXPECT_THAT(evaluate(model.graph, {integer(4)})[0], is(integer(4 + 0 + 1 + 2 + 3)));
  EXPECT_THAT(evaluate(model.graph, {integer(-1)})[0], is(integer(-1)));
}

TEST(Loop, IsUnrolledWhenItGrowsASequence) {
  OnnxGraph body;
  body.inputs({"i", "c", "s"})
      .node("Gather", {"x", "i"}, {"item"})
      .node("SequenceInsert", {"s", "item", "front"}, {"t"});
  OnnxGraph graph;
  graph.input("x", {"3"}).weight("n", integer(3)).weight("front", integer(0)).node("SequenceEmpty", {}, {"empty"});
  graph.node("Loop", {"n", "", "empty"}, {"items"}, {{"body", body.outputs({"c", "t"})}});
  graph.node("ConcatFromSequence", {"items"}, {"y"}, {{"axis", 0}, {"new_axis", 1}}).outputs({"y"});
  EXPECT_THAT(run(graph.model(), {counting({3})})[0], is(floats({3, 2, 1})));
}

TEST(Loop, BuildsASequenceOfRunTimeLength) {
  OnnxGraph body;
  body.inputs({"i", "c", "s"}).node("SequenceAt", {"rows", "i"}, {"row"}).node("Neg", {"row"}, {"item"});
  body.node("SequenceInsert", {"s", "item"}, {"t"}).outputs({"c", "t"});
  OnnxGraph graph;
  graph.input("x", {"n", "2"}).node("SplitToSequence", {"x"}, {"rows"}).node("SequenceLength", {"rows"}, {"n"});
  graph.node("SequenceEmpty", {}, {"empty"}).node("Loop", {"n", "", "empty"}, {"items"}, {{"body", body}});
  graph.node("ConcatFromSequence", {"items"}, {"y"}, {{"axis", 1}}).outputs({"y"});
  const Model model = read(graph.model(), {.ranges = {{"n", {1, 9}}}});
  EXPECT_THAT(evaluate(model.graph, {counting({2, 2})})[0], is(floats({1, 4}, {-1, -2, -3, -4})));
}

TEST(Scan, FollowsAxesAndDirections) {
  const OnnxGraph body = OnnxGraph().inputs({"sum", "item"}).node("Add", {"sum", "item"}, {"s"}).outputs({"s", "s"});
  const Attrs attrs = {{"body", body},
                       {"num_scan_inputs", 1},
                       {"scan_input_axes", Ints{1}},
                       {"scan_input_directions", Ints{1}},
                       {"scan_output_axes", Ints{-1}},
                       {"scan_output_directions", Ints{1}}};
  EXPECT_THAT(run_node("Scan", 18, {floats({0, 0}), counting({2, 3})}, attrs, 2),
              ElementsAre(is(floats({6, 15})), is(floats({2, 3}, {6, 5, 3, 15, 11, 6}))));
  EXPECT_THAT(run_node("Scan", 8, {std::nullopt, floats({0, 0}), counting({2, 2})},
                       {{"body", body}, {"num_scan_inputs", 1}}, 2),
              ElementsAre(is(floats({3, 7})), is(floats({2, 2}, {1, 3, 3, 7}))));
}

TEST(Scan, StopsEachSampleAtItsLength) {
  const OnnxGraph body = OnnxGraph().inputs({"sum", "item"}).node("Add", {"sum", "item"}, {"s"}).outputs({"s", "s"});
  EXPECT_THAT(run_node("Scan", 8, {ints({2, 1}), floats({0, 0}), counting({2, 2})},
                       {{"body", body}, {"num_scan_inputs", 1}}, 2),
              ElementsAre(is(floats({3, 3})), is(floats({2, 2}, {1, 3, 3, 0}))));
}

/// A graph input of floats, inside a sequence (field 4 of its type) or an optional (field 9).
OnnxGraph with_container(int field) {
  const std::string tensor_type = bytes_field(1, number_field(1, 1));
  return OnnxGraph().field(11, bytes_field(1, "x") + bytes_field(2, bytes_field(field, bytes_field(1, tensor_type))));
}

TEST(Sequence, AsAnInputIsOneTensorPerItem) {
  const std::string bytes =
      with_container(4).node("ConcatFromSequence", {"x"}, {"y"}, {{"axis", 0}}).outputs({"y"}).model();
  EXPECT_REFUSED(read(bytes), "give its length with --items x=N");
  EXPECT_THAT(read(bytes, {.shapes = {{"x[0]", {3}}}, .items = {{"x", 1}}}).graph.input_names, ElementsAre("x[0]"));
  const Model model =
      read(bytes, {.examples = std::vector<NamedTensor>{{"x[1]", floats({5})}, {"x[0]", floats({1, 2})}}});
  EXPECT_THAT(evaluate(model.graph, model.inputs)[0], is(floats({1, 2, 5})));
}

TEST(Optional, AsAnInputIsPresentOrNot) {
  const std::string bytes = with_container(9).node("OptionalHasElement", {"x"}, {"y"}).outputs({"y"}).model();
  EXPECT_THAT(run(bytes, {floats({1})})[0], is(boolean(true)));
  EXPECT_THAT(run(bytes, {})[0], is(boolean(false)));
  EXPECT_THAT(evaluate(read(bytes, {.items = {{"x", std::nullopt}}}).graph, {})[0], is(boolean(false)));
}

TEST(Sequence, IsResolvedAtCompileTime) {
  const OnnxGraph body = OnnxGraph().inputs({"item"}).node("Neg", {"item"}, {"negated"}).outputs({"negated"});
  OnnxGraph graph;
  graph.input("x", {"5"}).weight("two", integer(2)).weight("last", integer(-1));
  graph.node("SplitToSequence", {"x", "two"}, {"parts"}).node("SequenceErase", {"parts"}, {"pairs"});
  graph.node("SequenceMap", {"pairs"}, {"mapped"}, {{"body", body}}).node("SequenceAt", {"mapped", "last"}, {"y"});
  graph.node("SequenceLength", {"parts"}, {"n"}).outputs({"y", "n"});
  EXPECT_THAT(run(graph.model(), {counting({5})}), ElementsAre(is(floats({-3, -4})), is(integer(3))));
  EXPECT_REFUSED(read(OnnxGraph(graph).node("SequenceAt", {"pairs", "two"}, {"z"}).model()), "outside a sequence of 2");
  EXPECT_THAT(read(graph.outputs({"parts"}).model()).graph.output_names,
              ElementsAre("y", "n", "parts[0]", "parts[1]", "parts[2]"));
}

TEST(Optional, IsItsContentOrNothing) {
  OnnxGraph graph;
  graph.input("x", {"1"}).node("Optional", {"x"}, {"some"}).node("Optional", {}, {"none"});
  graph.node("OptionalGetElement", {"some"}, {"y"}).node("OptionalHasElement", {"none"}, {"has"}).outputs({"y", "has"});
  EXPECT_THAT(run(graph.model(), {floats({7})}), ElementsAre(is(floats({7})), is(boolean(false))));
  EXPECT_REFUSED(read(graph.node("OptionalGetElement", {"none"}, {"z"}).model()), "the optional is empty");
}

}  // namespace
}  // namespace ingot::test
