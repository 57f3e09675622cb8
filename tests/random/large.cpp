#include "tests/random/large.h"

#include "tests/support/graph_grower.h"

namespace ingot {
namespace {

class LargeLayers : GraphGrower {
 public:
  using GraphGrower::GraphGrower;

  Graph wide_convolution() {
    const Array x = array(input({DType::F32, {1, 24 + pick(17), 12 + pick(9), 12 + pick(9)}}));
    return finish(layer(x * 0.25, 24 + pick(17), one_of({3, 3, 3, 5}), 1));
  }

  Graph batch() {
    IndexExpr items = one_of({6, 8, 9});
    if (pick(3) == 0) items = graph_.sizes.emplace_back(Size{"n", "$n", {0, 8}}).variable();
    return bottleneck(items, 96 + pick(9), 96 + pick(9));
  }

  Graph image() { return bottleneck(1, 270 + pick(9), 270 + pick(9)); }

 private:
  Array layer(const Array& x, int64_t filters, int64_t taps, int64_t groups, int64_t stride = 1) {
    const frontend::Window window(2, {taps, stride, 1, pick(taps), pick(taps)});
    const Array filter = array(weights({filters, x.size(1).constant() / groups, taps, taps}));
    return maximum(frontend::convolve(x, filter, window, groups), -1);
  }

  // Only what lies inside is large.
  Graph bottleneck(const IndexExpr& items, int64_t rows, int64_t columns) {
    const Array x = array(input({DType::F32, {items, 1 + pick(2), rows, columns}}));
    const int64_t channels = one_of({24, 32});
    const Array wide = layer(x, channels, 1, 1);
    const Array narrow = layer(wide, channels, one_of({2, 3}), channels, 2);
    return finish(layer(narrow, 1 + pick(3), 1, 1));
  }

  Graph finish(const Array& y) {
    graph_.output_names = {"y"};
    graph_.body.results = {pick(2) == 0 ? binary(pool_.emplace_back(y.value())) : y.value()};
    return std::move(graph_);
  }
};

}  // namespace

Graph random_wide_convolution(uint32_t seed) { return LargeLayers(seed).wide_convolution(); }
Graph random_large_batch(uint32_t seed) { return LargeLayers(seed).batch(); }
Graph random_large_image(uint32_t seed) { return LargeLayers(seed).image(); }

}  // namespace ingot
