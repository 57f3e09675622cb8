// Which weights --grad hands to the caller.
#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

Model read_naming(const Texts& grads) {
  OnnxGraph graph;
  graph.input("x", {"2"})
      .weight("step[0].w", floats({1, 2}))
      .weight("step[0].mean", floats({3, 4}))
      .weight("step0.unused", floats({5, 6}))
      .weight("scales", floats({2}))
      .node("Mul", {"x", "step[0].w"}, {"a"})
      .node("Sub", {"a", "step[0].mean"}, {"b"})
      .node("Resize", {"b", "", "scales"}, {"y"})
      .outputs({"y"});
  return read(graph.model(), {.grads = grads});
}

Texts inputs_naming(const Texts& grads) { return read_naming(grads).graph.input_names; }

TEST(NamedWeights, APatternPassesOverWhatHasNoGradient) {
  const Model model = read_naming({"*"});
  EXPECT_THAT(model.graph.input_names, testing::UnorderedElementsAre("x", "step[0].w", "step[0].mean"));
  EXPECT_THAT(model.notes, ElementsAre(testing::EndsWith(R"(no gradient: "scales", "step0.unused")")));
  EXPECT_REFUSED(read_naming({"*", "scales"}), "'scales' must be known at compile time");
}

TEST(NamedWeights, OnlyAStarIsSpecialInAPattern) {
  EXPECT_THAT(inputs_naming({"step[0]*w"}), ElementsAre("x", "step[0].w"));
  EXPECT_THAT(inputs_naming({"*[*]*a*"}), ElementsAre("x", "step[0].mean"));
  EXPECT_REFUSED(read_naming({"step[0].w*w"}), "no input or weight");
}

TEST(NamedWeights, AnExclusionNarrowsPatterns) {
  EXPECT_THAT(inputs_naming({"step[*", "!*mean"}), ElementsAre("x", "step[0].w"));
  EXPECT_THAT(inputs_naming({"!step*", "step[0].w"}), ElementsAre("x", "step[0].w"));
  EXPECT_REFUSED(read_naming({"*", "!*variance"}), "no input or weight");
  EXPECT_REFUSED(read_naming({"!*mean"}), "only excludes");
}

}  // namespace
}  // namespace ingot::test
