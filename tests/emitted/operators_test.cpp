// Single operators that have a quick path of their own, on the values that it could get wrong.
#include <gmock/gmock.h>

#include <cmath>

#include "ir/text.h"
#include "tests/emitted/against_evaluator.h"

namespace ingot {
namespace {

constexpr const char* kGraph = R"(ingot-ir 1
input %x: f32[12] "x"
input %rows: f32[32, 32] "rows"
input %at: i32[2, 11] "at"
%exponents0: f32[] = const [0.25]
%exponents1: f32[] = const [-0.5]
%exponents2: f32[] = const [0.75]
%exponents3: f32[] = const [1.5]
%p0: f32[12] = pow %x, %exponents0
%p1: f32[12] = pow %x, %exponents1
%p2: f32[12] = pow %x, %exponents2
%p3: f32[12] = pow %x, %exponents3
%largest: f32[32] = reduce max over [32] %rows[i0, r0]
%picked: f32[2, 11] = gather over [32] %rows[i0, g0], %at
output %p0 "p0"
output %p1 "p1"
output %p2 "p2"
output %p3 "p3"
output %largest "largest"
output %picked "picked"
)";

std::vector<Tensor> inputs() {
  Tensor x(DType::F32, {12}), rows(DType::F32, {32, 32}), at(DType::I32, {2, 11});
  const std::array values = {0.f, -0.f, INFINITY, -INFINITY, NAN, -2.f, 1e-42f, 1e-20f, 0.3f, 1.f, 7.f, 3e38f};
  std::ranges::copy(values, x.mutable_elements<float>().begin());
  // The greatest, or a NaN, comes once in each lane.
  for (auto [k, element] : llvm::enumerate(rows.mutable_elements<float>()))
    element = k % 33 != 0 ? -static_cast<float>(k) : k < 16 * 32 ? 1 : NAN;
  for (auto [k, element] : llvm::enumerate(at.mutable_elements<int32_t>())) element = static_cast<int>(k * 7 % 32);
  return {x, rows, at};
}

TEST(QuickOperators, KeepTheirMeaningAtTheEdges) {
  const Target& target = target_named("native");
  Words flags = strict_flags();
  llvm::append_range(flags, target.flags);
  const Harness harness({emit_model(parse_graph(kGraph, "edges.ir"), "edges", {.target = target})}, flags);
  const std::vector<Tensor> expected = evaluate(parse_graph(kGraph, "edges.ir"), inputs());
  for (const auto& [got, wanted] : llvm::zip_equal(harness.run(0, inputs()), expected)) {
    for (const auto& [a, b] : llvm::zip_equal(got.tensor.elements<float>(), wanted.elements<float>())) {
      EXPECT_THAT(a, testing::NanSensitiveFloatEq(b)) << got.name;
      EXPECT_TRUE(std::isnan(b) || std::signbit(a) == std::signbit(b)) << got.name;
    }
  }
  std::vector<Tensor> outside = inputs();
  outside[2].mutable_elements<int32_t>()[6] = 32;
  EXPECT_THROW(harness.run(0, outside), Error);
}

}  // namespace
}  // namespace ingot
