// The steps by which random graphs grow. Each makes a float tensor of another, and throws if it does not fit that.
#pragma once

#include <llvm/ADT/STLExtras.h>

#include <numeric>

#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/windows.h"
#include "ir/arithmetic.h"
#include "tests/support/random_graph.h"

namespace ingot {

class GraphGrower {
 public:
  explicit GraphGrower(uint32_t seed) : random_(seed), b_(graph_.body) {}

 protected:
  using enum ScalarOp;
  using Array = frontend::Array;

  int64_t pick(size_t count) { return static_cast<int64_t>(random_() % count); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[pick(choices.size())];
  }
  int64_t size() { return one_of({1, 2, 3, 4, 5, 7, 8, 12, 16, 19, 24, 33, 48, 70}); }
  int axis_of(Value x) { return static_cast<int>(pick(x->rank())); }
  Array array(Value x) { return {b_, x}; }
  Value weights(const Shape& shape) { return b_.constant(random_tensor(DType::F32, to_ints(shape), random_)); }

  Value input(const Type& type) {
    graph_.input_names.push_back(cat("x", graph_.input_names.size()));
    return graph_.body.add_argument(type);
  }

  Value operand(const Shape& shape) {
    return is_static(shape) && pick(3) > 0 ? weights(shape) : input({DType::F32, shape});
  }

  Value unary(Value x) {
    return pick(3) == 0 ? b_.map(Max, {x, b_.like(x, 0)}) : b_.map(one_of({Neg, Abs, Sigmoid, Tanh, Erf, Atan}), {x});
  }

  Value binary(Value x) {
    Shape shape = x->shape;
    for (IndexExpr& extent : shape) extent = pick(2) == 0 ? extent : 1;
    const Value other = pool_[pick(pool_.size())];
    return b_.map(one_of({Add, Add, Sub, Mul, Min, Max}), {x, other->shape == x->shape ? other : operand(shape)});
  }

  Value transpose(Value x) {
    Ints order(x->rank());
    std::iota(order.begin(), order.end(), 0);
    for (int64_t& axis : order) std::swap(axis, order[pick(order.size())]);
    return b_.transpose(x, order);
  }

  Value reshape(Value x) {
    Shape shape = x->shape;
    const int axis = axis_of(x);
    if (axis > 0 && pick(2) == 0) {
      shape[axis - 1] = shape[axis - 1] * shape[axis];
      shape[axis] = 1;
    }
    const int64_t part = one_of({1, 2, 3, 4});
    const int split = axis_of(x);
    shape[split] = floor_div(shape[split], part);
    shape.insert(shape.begin() + split + pick(2), part);
    if (pick(2) == 0) std::erase(shape, 1);
    return b_.reshape(x, shape);
  }

  Value slice(Value x) {
    const int axis = axis_of(x);
    const int64_t step = one_of({1, 1, 2, 3, -1}), skipped = pick(3);
    const IndexExpr length = ceil_div(x->shape[axis] - skipped, std::abs(step));
    require(length.range().lo > 0, "it does not fit");
    return b_.slice(x, axis, step > 0 ? skipped : length - 1, length, step);
  }

  Value pad(Value x) {
    using enum frontend::PadMode;
    Shape before(x->rank()), after(x->rank());
    for (const int axis : {axis_of(x), axis_of(x)}) std::tie(before[axis], after[axis]) = std::pair{pick(3), pick(3)};
    const auto mode = is_static(x->shape) ? one_of({Constant, Constant, Reflect, Edge, Wrap}) : Constant;
    return frontend::pad(array(x), before, after, mode, Tensor::scalar(DType::F32, static_cast<double>(pick(2))))
        .value();
  }

  Value concat(Value x) {
    Values parts = {x, pick(2) == 0 ? unary(x) : x};
    for (const Value other : pool_) {
      if (other->shape == x->shape && pick(2) == 0) parts.insert(parts.begin() + pick(2), other);
    }
    return b_.concat(parts, axis_of(x));
  }

  Value roll(Value x) {
    for (int64_t left = 1 + pick(2); left > 0; --left) {
      const int axis = axis_of(x);
      const int64_t extent = x->shape[axis].constant();
      IndexExpr cut = pick(extent + 1);
      if (pick(4) == 0)
        cut = b_.symbol(b_.map(Mod, {input({DType::I64}), b_.scalar(DType::I64, static_cast<double>(extent))}),
                        {0, extent - 1});
      x = b_.concat({b_.slice(x, axis, cut, extent - cut), b_.slice(x, axis, 0, cut)}, axis);
    }
    return x;
  }

  Value repeat(Value x) {
    const int axis = axis_of(x);
    return frontend::repeat(array(x), axis, 2, 2 * x->shape[axis]).value();
  }

  Value sum_of_one(Value x) { return b_.reduce(Add, x, x->shape, {1}, {axes_of(x->shape)}); }

  Value reduce(Value x) {
    if (pick(4) == 0) return b_.cumulate(one_of({Add, Max}), pick(2) == 0 ? x : sum_of_one(x), axis_of(x));
    return b_.reduce(one_of({Add, Add, Max, Min}), x, {axis_of(x), axis_of(x)}, pick(2) == 0);
  }

  Value row(Value x) {
    const Ints axes = {pick(2) == 0 ? x->rank() - 1 : axis_of(x)};
    const Array bounded = array(b_.map(Tanh, {x}));
    return (pick(2) == 0 ? frontend::softmax(bounded, axes) : frontend::standardize(bounded, axes, 0.5)).value();
  }

  Value matmul(Value x) {
    if (pick(4) == 0) return frontend::matmul(array(x), array(unary(x)), false, true).value();
    return frontend::matmul(array(x), array(operand({x->shape.back(), size()}))).value();
  }

  frontend::Window window(Value x) {
    require(x->rank() > 2, "it does not fit");
    frontend::Window window;
    for (int axis = 2; axis < x->rank(); ++axis) {
      const int64_t taps = one_of({1, 2, 3, 3, 5});
      window.push_back({taps, one_of({1, 1, 2, 3}), one_of({1, 1, 2}), pick(taps), pick(taps)});
      require(at_most(window.back().span(), x->shape[axis] + window.back().before + window.back().after),
              "it does not fit");
    }
    return window;
  }

  Value convolve(Value x) {
    const frontend::Window taps = window(x);
    const int64_t channels = x->shape[1].constant(), groups = one_of<int64_t>({1, 1, channels, 2});
    require(channels > 0 && channels % groups == 0, "it does not fit");
    const int64_t each = groups == channels ? one_of({1, 1, 2}) : size();
    const bool transposed = pick(6) == 0;
    for (const auto& [axis, length] : llvm::zip(taps, llvm::drop_begin(x->shape, 2)))
      require(!transposed || at_most(0, axis.covered(length)), "it does not fit");
    Shape shape = transposed ? Shape{channels, each} : Shape{groups * each, channels / groups};
    for (const IndexExpr& extent : frontend::sizes_of(taps)) shape.push_back(extent);
    require(max_elements(shape) * max_elements(x->shape) < 4'000'000 * channels, "it does not fit");
    const frontend::Array weights = array(operand(shape));
    return (transposed ? convolve_transposed(array(x), weights, taps, groups)
                       : frontend::convolve(array(x), weights, taps, groups))
        .value();
  }

  Value pool(Value x) {
    const Value pooled = frontend::pool(one_of({Max, Add}), array(x), window(x)).value();
    return b_.map(Max, {pooled, b_.like(x, -100)});  // A window may hold nothing but padding.
  }

  // Indices into an axis, shaped to lie along it.
  Value indices(Value x, int axis, const IndexExpr& count) {
    Shape shape(x->rank(), 1);
    shape[axis] = count;
    if (count == x->shape[axis] && pick(2) == 0)
      return b_.reshape(b_.sort(one_of({Min, Max}), input({DType::F32, {count}}), count), shape);
    return b_.map(Mod, {input({DType::I64, shape}), b_.iota(DType::I64, {}, x->shape[axis])});
  }

  Value gather(Value x) {
    const int axis = axis_of(x);
    Shape shape = x->shape;
    if (pick(2) == 0) shape[axis] = size();
    Access access{axes_of(shape)};
    access.index[axis] = subscripts_of({x->shape[axis]})[0];
    return b_.gather(x, {indices(x, axis, shape[axis])}, shape, {x->shape[axis]}, access);
  }

  Value scatter(Value x) {
    const int axis = axis_of(x);
    Shape shape = x->shape;
    shape[axis] = size();
    Access access{axes_of(shape)};
    access.index[axis] = subscripts_of({x->shape[axis]})[0];
    return b_.scatter(one_of({Replace, Add, Max}), x, sum_of_one(operand(shape)), {indices(x, axis, shape[axis])},
                      {x->shape[axis]}, access);
  }

  Value masked(Value x) {
    const Value less = b_.map(Less, {input(*x), b_.like(x, 0.5)});
    return b_.select(pick(2) == 0 ? less : b_.map(And, {b_.map(Not, {less}), input({DType::Bool, {x->shape.back()}})}),
                     x, unary(x));
  }

  Value integers(Value x) {
    require(x->shape.back().constant() < 200, "it does not fit");
    const Value a = b_.cast(input({DType::I8, x->shape}), DType::I32);
    const Value w =
        b_.constant(random_tensor(DType::I8, {x->shape.back().constant(), x->shape.back().constant()}, random_));
    const Value product = frontend::matmul(array(b_.sub(a, b_.like(a, 3))), array(b_.cast(w, DType::I32))).value();
    return b_.add(x, b_.mul(b_.cast(product, DType::F32), b_.like(x, 1.0 / 64)));
  }

  // Integer arithmetic in any type, between conversions through a narrow one.
  Value casts(Value x) {
    using enum DType;
    const DType dtype = one_of({I8, U8, I16, U16, I32, I32, I32, U32, I64});
    Value n = b_.cast(b_.mul(input(*x), b_.like(x, one_of({1.0, 90.0, 2e9}))), dtype);
    const Value other =
        pick(2) == 0 ? b_.iota(dtype, x->shape, 3 * axes_of(x->shape).back() - 2) : input({dtype, x->shape});
    n = b_.map(one_of({Add, Sub, Mul, Div, Mod, Min, Max, And, Xor, ShiftLeft, ShiftRight}), {n, other});
    if (pick(3) == 0) n = b_.reduce(one_of({Add, Min, Max}), n, {axis_of(x)}, true);
    const Value stored = b_.cast(n, one_of({I8, U8, I16, U16, Bool, I4}));
    extras_.push_back(pick(2) == 0 ? stored : b_.cast(b_.cast(stored, F32), one_of({F16, BF16, F8E5M2})));
    return b_.add(x, b_.map(Tanh, {b_.cast(extras_.back(), F32)}));
  }

  Value loop(Value x) {
    require(x->rank() > 1, "it does not fit");
    const Shape step(x->shape.begin() + 1, x->shape.end());
    const Value first = operand(step), second = operand(step);
    const Values results = b_.loop(x->shape[0], {first, second}, [&](const IndexExpr& trip, const Values& carried) {
      const Value next = b_.map(Tanh, {b_.add(carried[pick(2)], b_.reshape(b_.slice(x, 0, trip, 1), step))});
      const Value other = pick(2) == 0 ? carried[0] : b_.sub(carried[1], next);
      return pick(2) == 0 ? Values{next, other, next} : Values{carried[1], next, other};
    });
    return results[pick(3)];
  }

  Value branch(Value x) {
    return b_.branch(
        input({DType::Bool}), [&] { return Values{unary(x)}; }, [&] { return Values{pick(2) == 0 ? x : row(x)}; })[0];
  }

  std::mt19937 random_;
  Graph graph_;
  Builder b_;
  Values pool_;    ///< The floats that later steps may use.
  Values extras_;  ///< Values of other types, for outputs.
};

}  // namespace ingot
