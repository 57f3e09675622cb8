// DFT and STFT against the defining sum.
#include <complex>
#include <numbers>

#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

/// [batch, length, parts], small enough for sums of it to be accurate.
Tensor signal(int64_t batch, int64_t length, int64_t parts) {
  Numbers samples(batch * length * parts);
  for (size_t k = 0; k < samples.size(); ++k) samples[k] = std::sin(static_cast<double>(k * k + 1)) / 8;
  return floats({batch, length, parts}, samples);
}

Tensor by_definition(const Tensor& x, int64_t bins, bool inverse = false) {
  const int64_t length = x.shape()[1];
  const int64_t parts = x.shape()[2];
  const double step = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
  Numbers result;
  for (int64_t k = 0; k < x.shape()[0] * bins; ++k) {
    std::complex<double> sum;
    for (int64_t j = 0; j < length; ++j) {
      const int64_t at = (k / bins * length + j) * parts;
      const std::complex<double> sample(x.as_double(at), parts == 2 ? x.as_double(at + 1) : 0);
      sum += sample * std::polar(1.0, step * static_cast<double>(j * (k % bins)));
    }
    if (inverse) sum /= static_cast<double>(length);
    result.insert(result.end(), {sum.real(), sum.imag()});
  }
  return floats({x.shape()[0], bins, 2}, result);
}

TEST(Dft, MatchesTheDefinitionForEveryKindOfLength) {
  for (const int64_t length : {1, 2, 7, 32, 45, 67, 134, 400}) {
    SCOPED_TRACE(length);
    const int64_t batch = length == 32 ? 17 : 2;
    const Tensor complex = signal(batch, length, 2);
    const Tensor real = signal(batch, length, 1);
    const Tensor half = by_definition(real, length / 2 + 1);
    EXPECT_THAT(run_node("DFT", 17, {complex}), is(by_definition(complex, length)));
    EXPECT_THAT(run_node("DFT", 20, {complex}, {{"inverse", 1}}), is(by_definition(complex, length, true)));
    EXPECT_THAT(run_node("DFT", 20, {real}), is(by_definition(real, length)));
    EXPECT_THAT(run_node("DFT", 20, {real}, {{"onesided", 1}}), is(half));
    EXPECT_THAT(run_node("DFT", 20, {half, integer(length)}, {{"onesided", 1}, {"inverse", 1}}), is(real));
  }
}

TEST(Dft, TakesAnAxisAndALength) {
  const Tensor x = counting({3, 1, 1});
  EXPECT_THAT(run_node("DFT", 20, {x, integer(2), integer(0)}), is(floats({2, 1, 2}, {3, 0, -1, 0})));
  EXPECT_THAT(run_node("DFT", 17, {x, integer(4)}, {{"axis", -3}}), is(floats({4, 1, 2}, {6, 0, -2, -2, 2, 0, -2, 2})));
  EXPECT_REFUSED(run_node("DFT", 17, {x}, {{"axis", 2}}), "cannot be transformed");
  EXPECT_REFUSED(run_node("DFT", 17, {signal(1, 4, 2)}, {{"onesided", 1}}), "no one-sided transform");
}

TEST(Dft, NeedsFarFewerProductsThanTheDefinition) {
  for (const int64_t length : {4096, 4099}) {
    OnnxGraph graph;
    const Model model =
        read(graph.input("x", {"1", cat(length), "2"}).node("DFT", {"x"}, {"y"}).outputs({"y"}).model());
    int64_t products = 0;
    for_each_node(model.graph.body, [&](const Node& node) {
      if (node.op == Op::Contract) products += max_elements(node.result()->shape) * max_elements(node.extents);
    });
    EXPECT_GT(products, 0);
    EXPECT_LT(products, length * length / 8);
  }
}

TEST(Stft, WindowsOverlappingFrames) {
  const Tensor x = counting({1, 7, 1});
  // The frames are 1 2 3 4 and 3 4 5 6, and with the window 0 2 6 0 and 0 4 10 0.
  EXPECT_THAT(run_node("STFT", 17, {x, integer(2), floats({0, 1, 2, 0})}),
              is(floats({1, 2, 3, 2}, {8, 0, -6, -2, 4, 0, 14, 0, -10, -4, 6, 0})));
  EXPECT_THAT(run_node("STFT", 17, {x, integer(5), std::nullopt, integer(2)}, {{"onesided", 0}}),
              is(floats({1, 2, 2, 2}, {3, 0, -1, 0, 13, 0, -1, 0})));
  EXPECT_REFUSED(run_node("STFT", 17, {x, integer(1), std::nullopt, integer(8)}), "does not fit the signal");
}

}  // namespace
}  // namespace ingot::test
