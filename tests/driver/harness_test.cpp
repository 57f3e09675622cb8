// The harness around hand-written stand-ins for emitted code, which misbehave in ways that real output must not.

#include "driver/harness.h"

#include <cmath>

#include "tests/driver/support.h"

namespace ingot {
namespace {

enum Which : uint8_t { Doubles, InPlace, Lazy, Clobbers, BadIndex, Crashes };

/// From `x` to `y`, both f32[2].
EmittedModel model_with(const std::string& name, const std::string& body, bool in_place = false) {
  Program program;
  const Type type{DType::F32, {2}};
  program.inputs = {program.add_buffer({.storage = Storage::Input, .type = type, .name = "x"})};
  program.outputs = {
      program.add_buffer({.storage = Storage::Output, .type = type, .name = "y", .over = in_place ? 0 : -1})};
  const std::string upper = llvm::StringRef(name).upper();
  const std::string header =
      cat("enum { ", upper, "_ARENA_BYTES = 4, ", upper, "_ARENA_ALIGNMENT = 8 };\ninline int ", name,
          "_run([[maybe_unused]] void* arena, float* x", in_place ? "" : ", float* y", ") { ", body, " return 0; }\n");
  return {name, program, {{name + ".h", header}}};
}

const Harness& harness() {
  static const Harness built(
      {model_with("doubles", "y[0] = 2 * x[0]; y[1] = 2 * x[1];"), model_with("in_place", "x[0] += x[1];", true),
       model_with("lazy", "y[0] = *static_cast<float*>(arena);"), model_with("clobbers", "x[1] = 0;"),
       model_with("bad_index", "return 1;"), model_with("crashes", "__builtin_abort();")},
      {});
  return built;
}

std::vector<NamedTensor> run(Which model) { return harness().run(model, {floats({1, 2})}); }

TEST(Harness, RunsEachOfItsModels) {
  EXPECT_EQ(run(Doubles).at(0).name, "y");
  EXPECT_EQ(run(Doubles).at(0).tensor, floats({2, 4}));
  EXPECT_EQ(run(InPlace).at(0).tensor, floats({3, 2}));
}

TEST(Harness, PoisonsTheArenaAndOutputs) {
  const Tensor y = run(Lazy).at(0).tensor;
  EXPECT_TRUE(std::isnan(y.as_double(0)));
  EXPECT_TRUE(std::isnan(y.as_double(1)));
}

TEST(Harness, ReportsMisbehaviour) {
  EXPECT_THAT([] { run(Clobbers); }, refuses("changed input 'x'"));
  EXPECT_THAT([] { run(BadIndex); }, refuses("an index is out of range"));
  EXPECT_THAT([] { run(Crashes); }, refuses("Aborted"));
  EXPECT_THAT([] { harness().time(BadIndex, {{floats({1, 2})}}, 0); }, refuses("an index is out of range"));
}

TEST(Harness, RefusesInputsOfAnotherType) {
  EXPECT_THAT([] { harness().run(Doubles, {floats({1})}); }, refuses("input 'x' is f32[2], not f32[1]"));
  EXPECT_THAT([] { harness().run(Doubles, {}); }, refuses("takes 1 inputs"));
}

TEST(Harness, GivesSortedSamplesOfCallsTooShortForTheClock) {
  const std::vector<double> samples = harness().time(Doubles, {{floats({1, 2})}}, 0.01);
  ASSERT_GE(samples.size(), 10U);
  EXPECT_TRUE(std::ranges::is_sorted(samples));
  EXPECT_GT(samples.front(), 0);
  EXPECT_LT(samples.front(), 1e-6);
}

TEST(Harness, ShowsWhyCodeDoesNotBuild) {
  EXPECT_THAT([] { const Harness broken({model_with("broken", "undeclared_name();")}, {}); },
              refuses("undeclared_name"));
}

}  // namespace
}  // namespace ingot
