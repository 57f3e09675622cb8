// Operators that choose elements by their values.
#include "ir/evaluate.h"
#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

TEST(TopK, KeepsTheOrderOfEqualElements) {
  const Tensor x = floats({2, 3}, {5, 7, 7, 9, 1, 4});
  EXPECT_THAT(run_node("TopK", 18, {x, ints({2})}, {}, 2),
              ElementsAre(is(floats({2, 2}, {7, 7, 9, 4})), is(ints({2, 2}, {1, 2, 0, 2}))));
  EXPECT_THAT(run_node("TopK", 18, {x, ints({1})}, {{"axis", 0}, {"largest", 0}}, 2),
              ElementsAre(is(floats({1, 3}, {5, 1, 4})), is(ints({1, 3}, {0, 1, 1}))));
  EXPECT_THAT(run_node("TopK", 9, {x}, {{"k", 1}}), is(floats({2, 1}, {7, 9})));
  EXPECT_REFUSED(run_node("TopK", 18, {x, ints({4})}), "the size 4 is not from 0 to 3");
}

TEST(TopK, TakesACountThatIsComputedFromData) {
  OnnxGraph graph;
  graph.input("x", {"3"}).input("parts", {"2"}, DType::I64).node("ReduceSum", {"parts"}, {"k"});
  const std::string model = graph.node("TopK", {"x", "k"}, {"y"}).outputs({"y"}).model();
  EXPECT_THAT(run(model, {floats({4, 9, 6}), ints({1, 1})}), ElementsAre(is(floats({9, 6}))));
  EXPECT_REFUSED(run(model, {floats({4, 9, 6}), ints({2, 2})}), "out of range");
}

TEST(NonZero, GivesItsLengthAtRunTime) {
  const Model model = read(OnnxGraph().input("x", {"2", "2"}).node("NonZero", {"x"}, {"y"}).outputs({"y"}).model());
  EXPECT_THAT(evaluate(model.graph, {floats({2, 2}, {0, kNaN, -1, 0})}), ElementsAre(is(ints({2, 2}, {0, 1, 1, 0}))));
  EXPECT_THAT(evaluate(model.graph, {floats({2, 2}, {0, 0, 0, 0})}), ElementsAre(is(ints({2, 0}, {}))));
  EXPECT_THAT(run_node("NonZero", 18, {boolean(true)}), is(ints({0, 1}, {})));
}

TEST(NonZero, OfAConstantHasAFixedShape) {
  OnnxGraph graph;
  graph.weight("w", floats({1, 0, 1})).node("NonZero", {"w"}, {"y"}).outputs({"y"});
  EXPECT_EQ(read(graph.model()).graph.body.results[0]->shape, to_shape({1, 2}));
}

TEST(Compress, ByOneMaskGivesOneLength) {
  OnnxGraph graph;
  graph.input("a", {"3"}).input("b", {"3"}).input("mask", {"3"}, DType::Bool);
  graph.node("Compress", {"a", "mask"}, {"c"}).node("Compress", {"b", "mask"}, {"d"}, {{"axis", -1}});
  const Tensors inputs = {floats({1, 2, 3}), floats({10, 20, 30}), tensor(DType::Bool, {3}, {1, 0, 1})};
  const Model model = read(graph.node("Add", {"c", "d"}, {"y"}).outputs({"y"}).model(), with_examples(inputs));
  EXPECT_EQ(model.graph.input_names.size(), 3);
  EXPECT_THAT(evaluate(model.graph, inputs), ElementsAre(is(floats({11, 33}))));
}

TEST(Unique, SortsOrKeepsTheOrderOfOccurrence) {
  const Tensor x = floats({4, kNaN, 1, 4, kNaN, 4});
  EXPECT_THAT(run_node("Unique", 18, {x}, {}, 4), ElementsAre(is(floats({1, 4, kNaN})), is(ints({2, 0, 1})),
                                                              is(ints({1, 2, 0, 1, 2, 1})), is(ints({1, 3, 2}))));
  EXPECT_THAT(
      run_node("Unique", 18, {x}, {{"sorted", 0}}, 4),
      ElementsAre(is(floats({4, kNaN, 1})), is(ints({0, 1, 2})), is(ints({0, 1, 2, 0, 1, 0})), is(ints({3, 2, 1}))));
  EXPECT_THAT(run_node("Unique", 18, {ints({2, 4}, {2, 1, 2, 1, 0, 9, 0, 3})}, {{"axis", 1}}),
              is(ints({2, 3}, {1, 1, 2, 3, 9, 0})));
}

TEST(NonMaxSuppression, OnlyChosenBoxesSuppress) {
  // Neighbours overlap by a third of their union. The last box has its corners the other way round.
  const Tensor boxes = floats({1, 3, 4}, {0, 0, 1, 2, 0, 1, 1, 3, 1, 4, 0, 2});
  const Tensor scores = floats({1, 2, 3}, {0.9, 0.8, 0.7, 0.1, 0.6, 0.2});
  const auto chosen = [&](int64_t most, double overlap, const std::optional<Tensor>& score = {}) {
    return run_node("NonMaxSuppression", 18, {boxes, scores, ints({most}), floats({overlap}), score});
  };
  EXPECT_THAT(chosen(9, 0.3), is(ints({3, 3}, {0, 0, 0, 0, 0, 2, 0, 1, 1})));
  EXPECT_THAT(chosen(2, 0.4), is(ints({4, 3}, {0, 0, 0, 0, 0, 1, 0, 1, 1, 0, 1, 2})));
  EXPECT_THAT(chosen(9, 0.4, floats({0.7})), is(ints({2, 3}, {0, 0, 0, 0, 0, 1})));
  EXPECT_THAT(chosen(0, 0.4), is(ints({0, 3}, {})));
  EXPECT_THAT(run_node("NonMaxSuppression", 18, {boxes, scores}), is(ints({0, 3}, {})));
}

TEST(TfIdfVectorizer, CountsNGramsWithGaps) {
  const auto counts = [](const char* mode, int skips) {
    return run_node("TfIdfVectorizer", 18, {ints({7, 8, 7, 5, 8})},
                    {{"mode", mode},
                     {"min_gram_length", 1},
                     {"max_gram_length", 2},
                     {"max_skip_count", skips},
                     {"pool_int64s", Ints{7, 7, 8, 7, 7}},
                     {"ngram_counts", Ints{0, 1}},
                     {"ngram_indexes", Ints{2, 0, 1}},
                     {"weights", Numbers{30, 10, 20}}});
  };
  EXPECT_THAT(counts("TF", 0), is(floats({1, 0, 2})));
  EXPECT_THAT(counts("TFIDF", 1), is(floats({20, 20, 60})));
  EXPECT_THAT(counts("IDF", 1), is(floats({10, 20, 30})));
}

}  // namespace
}  // namespace ingot::test
