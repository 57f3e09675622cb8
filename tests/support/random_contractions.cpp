#include "tests/support/random_contractions.h"

#include <random>

#include "frontend/ops/activations.h"
#include "frontend/ops/attention.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/windows.h"
#include "tests/support/random_graph.h"

namespace ingot {
namespace {

using namespace frontend;

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed), b_(graph_.body) {}

  Graph product() {
    dtype_ = chance(4) ? DType::I8 : DType::F32;
    const bool weights = chance(2), turn_left = chance(3), turn_right = chance(2);
    const IndexExpr rows = size({1, 3, 17, 64, 100, 333}), columns = one_of({1, 10, 36, 64, 130, 200});
    const IndexExpr depth = weights ? one_of({2, 27, 64, 132, 1030}) : size({5, 48, 70, 260});
    const Shape batches = chance(3) ? Shape{one_of({2, 3})} : Shape{};
    const Array left = input(joined({batches, turn_left ? Shape{depth, rows} : Shape{rows, depth}}));
    const Shape shape =
        joined({chance(2) ? batches : Shape{}, turn_right ? Shape{columns, depth} : Shape{depth, columns}});
    const Array right = weights ? stored(shape) : input(shape);
    const Array sums = matmul(left, right, turn_left, turn_right);
    return finish(chance(4) ? sums.move_axis(sums.rank() - 1, 0) : sums);
  }

  Graph convolution() {
    dtype_ = chance(5) ? DType::I8 : DType::F32;
    const int64_t rank = one_of({1, 2, 2, 2, 3}), channels = one_of({1, 3, 8, 20, 32});
    const bool depthwise = chance(3), transposed = chance(4);
    const int64_t groups = depthwise ? one_of({5, 24}) : one_of({1, 1, 2});
    const int64_t inputs = depthwise ? 1 : channels, outputs = depthwise ? one_of({1, 1, 2}) : one_of({2, 12, 33, 64});
    Shape shape = {size({1, 1, 2}), inputs * groups};
    Window window;
    for (int64_t axis = 0; axis < rank; ++axis) {
      const WindowAxis& along =
          window.emplace_back(WindowAxis{one_of({1, 2, 3, 3, 6 - rank}), one_of({1, 1, 2, 3}), one_of({1, 1, 1, 2})});
      window.back().share_padding(one_of({0, 1, 1}) * max(along.span() - (transposed ? along.stride : 1), 0), false);
      shape.push_back(along.span() + (rank == 1 ? size({7, 60, 400}) : one_of({2, 5, 60 / rank / rank})));
    }
    // A step before and after lets the compiler choose the layouts.
    Array x = input(shape);
    if (dtype_ == DType::F32 && chance(2)) x = x * x;
    const Array weights = stored(
        joined({transposed ? Shape{inputs * groups, outputs} : Shape{outputs * groups, inputs}, sizes_of(window)}));
    const Array y = transposed ? convolve_transposed(x, weights, window, groups) : convolve(x, weights, window, groups);
    return finish(chance(2) ? y.move_axis(1, y.rank() - 1) : y);
  }

  Graph attention(int64_t longer) {
    const int64_t batch = one_of({1, 2}), heads = one_of({1, 2, 4}),
                  shared = heads > 1 && chance(3) ? heads / 2 : heads;
    const IndexExpr length = size({longer + 1, longer + 9, longer + 49, longer + 70}),
                    known = chance(2) ? length : size({longer + 5, longer + 32, longer + 100});
    const int64_t depth = one_of({6, 16, 40}), features = chance(2) ? depth : one_of({3, 64, 132});
    const auto heads_of = [&](const IndexExpr& count, int64_t some, int64_t each) {
      return repeat(split_heads(input({batch, count, some * each}), some), 1, heads / some, heads);
    };
    Array queries = heads_of(length, heads, depth), keys = heads_of(known, shared, depth).move_axis(3, 2);
    const Array values = heads_of(known, shared, features);
    const int64_t scaling = one_of({0, 1, 2});
    if (scaling > 0) queries = queries * 0.5;
    if (scaling > 1) keys = keys * 0.5;
    const Array scores = masked(scaling == 0 ? matmul(queries, keys) / 3 : matmul(queries, keys));
    const Array exponentials = (scores - scores.reduce(ScalarOp::Max, {3})).map(ScalarOp::Exp);
    Array weights = chance(3) ? exponentials / exponentials.sum({3}) : softmax(scores, {3});
    if (chance(3)) weights = where(is_nan(weights), 0, weights);
    return output(merge_heads(matmul(weights, values)));
  }

 private:
  bool chance(uint32_t one_in) { return random_() % one_in == 0; }
  int64_t one_of(std::initializer_list<int64_t> choices) { return choices.begin()[random_() % choices.size()]; }

  // Now and then it is known only at run time.
  IndexExpr size(std::initializer_list<int64_t> choices) {
    const int64_t most = one_of(choices);
    if (most == 1 || !chance(4)) return most;
    const std::string name = cat("n", graph_.sizes.size());
    const IndexExpr size = graph_.sizes.emplace_back(Size{name, "$" + name, {one_of({0, 1}), most}}).variable();
    argument({DType::F32, {size}});
    return size;
  }

  Array argument(const Type& type) {
    graph_.input_names.push_back(cat("x", graph_.input_names.size()));
    return {b_, graph_.body.add_argument(type)};
  }
  Array widened(const Array& x) const { return dtype_ == DType::F32 ? x : x.cast(DType::I32) - 120; }
  Array input(const Shape& shape) { return widened(argument({dtype_, shape})); }
  Array constant(const Shape& shape) {
    return widened({b_, b_.constant(random_tensor(dtype_, to_ints(shape), random_))});
  }

  // Weights may be kept narrow, with a scale for each position along their first axis.
  Array stored(const Shape& shape) {
    if (dtype_ != DType::F32 || !chance(3)) return constant(shape);
    const Array narrow{b_, b_.constant(random_tensor(chance(2) ? DType::F16 : DType::I8, to_ints(shape), random_))};
    if (narrow.dtype() == DType::F16) return narrow.cast(DType::F32);
    return narrow.cast(DType::F32) * constant({shape[0]}).along(0, narrow.rank());
  }

  Array masked(Array scores) {
    const Shape shape = scores.shape();
    if (chance(4)) scores = scores.map(ScalarOp::Tanh) * 5;
    if (chance(2)) scores = scores + input(part(shape, 1));
    // As a Swin block adds its windows' masks.
    if (chance(4)) scores = (scores.reshape(joined({{1}, shape})) + input(replaced(shape, 1, 1))).reshape(shape);
    if (chance(3)) scores = where(less_equal(scores.positions(3), scores.positions(2)), scores, -kInfinity);
    // This hides all keys from some queries.
    if (chance(2)) scores = where(argument({DType::Bool, {shape[2], 1}}), scores, -kInfinity);
    return scores;
  }

  Graph finish(Array y) {
    if (chance(2) && y.size(-1).is_constant()) y = y + constant({y.size(-1)});
    if (chance(3)) y = y + input(y.shape());
    return output(dtype_ == DType::F32 && chance(2) ? relu(y) : y);
  }

  Graph output(const Array& y) {
    graph_.output_names = {"y"};
    graph_.body.results = {y.value()};
    return std::move(graph_);
  }

  std::mt19937 random_;
  Graph graph_;
  Builder b_;
  DType dtype_ = DType::F32;
};

}  // namespace

Graph random_product(uint32_t seed) { return Generator(seed).product(); }
Graph random_convolution(uint32_t seed) { return Generator(seed).convolution(); }
Graph random_attention(uint32_t seed) { return Generator(seed).attention(0); }

Graph random_long_attention(uint32_t seed) { return Generator(seed).attention(512); }

}  // namespace ingot
