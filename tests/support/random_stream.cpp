#include "tests/support/random_stream.h"

#include <algorithm>
#include <random>

#include "ir/builder.h"
#include "ir/evaluate.h"
#include "tests/support/random_graph.h"

namespace ingot {
namespace {

Shape with(Shape shape, int axis, const IndexExpr& extent) {
  shape[axis] = extent;
  return shape;
}

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed), b_(made_.graph.body), axis_(pick(2)) {}

  RandomStream run() {
    channels_ = std::array{1, 2, 5, 16, 19}[pick(5)];
    if (pick(4) == 0) {
      caches();
    } else {
      histories();
    }
    return std::move(made_);
  }

 private:
  int pick(int count) { return static_cast<int>(random_() % count); }
  Shape shape_of(const IndexExpr& rows) const { return with({channels_, channels_}, axis_, rows); }
  Value rows(Value x, const IndexExpr& start, const IndexExpr& length) { return b_.slice(x, axis_, start, length); }

  Tensor numbers(const Ints& shape) {
    Tensor tensor(DType::F32, shape);
    for (float& element : tensor.mutable_elements<float>()) element = static_cast<float>(pick(201) - 100) / 200;
    return tensor;
  }

  Value input(const Shape& shape) {
    made_.graph.input_names.push_back(cat("x", made_.graph.input_names.size()));
    return made_.graph.body.add_argument({DType::F32, shape});
  }

  void output(Value value) {
    made_.graph.output_names.push_back(cat("y", made_.graph.output_names.size()));
    made_.graph.body.results.push_back(value);
  }

  // x[start : start + n] = part, with every position spelled out, as ScatterND has it.
  Value assign(Value x, Value part, int axis, int64_t start) {
    const Value positions = b_.iota(DType::I64, part->shape, axes_of(part->shape)[axis] + start);
    return b_.scatter(ScalarOp::Replace, x, part, {positions}, {x->shape[axis]},
                      {with(axes_of(part->shape), axis, subscripts_of({x->shape[axis]})[0])});
  }

  Value joined(Value old, Value fresh, bool newest_first) {
    return b_.concat(newest_first ? Values{fresh, old} : Values{old, fresh}, axis_);
  }

  Value shifted(Value old, Value fresh, bool newest_first) {
    const int64_t length = old->shape[axis_].constant(), hop = fresh->shape[axis_].constant();
    const int64_t kept = newest_first ? 0 : hop, written = newest_first ? 0 : length - hop;
    const Shape shifts = with({0, 0}, axis_, newest_first ? hop : -hop);
    switch (pick(6)) {
      case 0: return rows(joined(old, fresh, newest_first), kept, length);
      case 1: return assign(b_.roll(old, shifts), fresh, axis_, written);
      case 2: return b_.roll(assign(old, fresh, axis_, length - hop - written), shifts);
      case 3: {
        Values each;
        for (int64_t row = 0; row < length - hop; ++row) each.push_back(rows(old, kept + row, 1));
        return joined(b_.concat(each, axis_), fresh, newest_first);
      }
      case 4: {
        const Value both = b_.concat(
            {b_.transpose(newest_first ? fresh : old, {1, 0}), b_.transpose(newest_first ? old : fresh, {1, 0})},
            1 - axis_);
        return b_.transpose(b_.slice(both, 1 - axis_, kept, length), {1, 0});
      }
      default: return joined(rows(old, kept, length - hop), fresh, newest_first);
    }
  }

  // Gives `hop` rows, by a dilated convolution that mixes the channels or by a pool.
  Value filter(Value window, int64_t hop) {
    const int64_t reach = window->shape[axis_].constant() - hop,
                  taps = std::min<int64_t>(reach + 1, pick(2) == 0 ? 3 : 40);
    const Shape shape = shape_of(hop), i = axes_of(shape), extents = {taps, channels_}, r = reduction_axes_of(extents);
    const IndexExpr row = i[axis_] + r[0] * (reach / std::max<int64_t>(taps - 1, 1));
    if (pick(4) == 0) return b_.reduce(ScalarOp::Max, window, shape, {taps}, {with(i, axis_, row)});
    const Value weights = b_.constant(numbers({channels_, taps, channels_}));
    return b_.map(ScalarOp::Tanh, {b_.contract(window, weights, shape, extents, {with({r[1], r[1]}, axis_, row)},
                                               {{i[1 - axis_], r[0], r[1]}})});
  }

  // Gives the history's next value, and replaces x by the layer's result.
  Value layer(Value old, Value& x) {
    const int64_t hop = x->shape[axis_].constant();
    const bool newest_first = pick(3) == 0;
    const Value fresh = pick(4) == 0 ? b_.add(x, b_.mul(filter(old, hop), b_.like(x, 0.1))) : x;
    const Value next = shifted(old, fresh, newest_first);
    x = filter(pick(2) == 0 ? next : joined(old, fresh, newest_first), hop);
    if (pick(4) == 0) x = b_.add(x, rows(old, 1, hop));
    if (pick(6) == 0) output(pick(2) == 0 ? next : b_.map(ScalarOp::Neg, {old}));
    return next;
  }

  void histories() {
    const int64_t hop = std::array{1, 1, 2, 3, 17}[pick(5)];
    Value x = input(shape_of(hop));
    Ints starts = {0};
    made_.histories = 1 + pick(3);
    for (int k = 0; k < made_.histories; ++k) starts.push_back(starts.back() + 2 * hop + 1 + pick(30));
    const bool flat = pick(3) == 0, assigned = pick(2) == 0;
    const int along = flat ? 0 : axis_;
    const int64_t unit = flat ? channels_ : 1;
    const Shape shape = flat ? Shape{unit * starts.back()} : shape_of(starts.back());
    const Tensor start =
        pick(2) == 0 ? Tensor() : numbers(flat || pick(2) == 0 ? to_ints(shape) : to_ints(shape_of(1)));
    Value packed = made_.graph.add_state("packed", {DType::F32, shape}, start);
    Values parts;
    for (int k = 0; k < made_.histories; ++k) {
      const int64_t length = starts[k + 1] - starts[k];
      const Value part = b_.slice(packed, along, unit * starts[k], unit * length);
      parts.push_back(b_.reshape(layer(b_.reshape(part, shape_of(length)), x), part->shape));
      if (assigned) packed = assign(packed, parts.back(), along, unit * starts[k]);
    }
    made_.graph.set_output("packed_next", assigned ? packed : b_.concat(parts, along));
    output(x);
  }

  Value attend(Value x, Value keys) {
    const Shape i = axes_of({x->shape[axis_], keys->shape[axis_]}), c = reduction_axes_of({channels_});
    const Value scores = b_.contract(x, keys, {x->shape[axis_], keys->shape[axis_]}, {channels_},
                                     {with({c[0], c[0]}, axis_, i[0])}, {with({c[0], c[0]}, axis_, i[1])});
    const Shape j = axes_of(x->shape), r = reduction_axes_of({keys->shape[axis_]});
    const Value sum = b_.contract(b_.map(ScalarOp::Tanh, {scores}), keys, x->shape, {keys->shape[axis_]},
                                  {{j[axis_], r[0]}}, {with(j, axis_, r[0])});
    return b_.mul(sum, b_.like(x, 0.02));
  }

  void caches() {
    Graph& graph = made_.graph;
    graph.sizes = {{"past", "$past", {0, 200}}};
    if (pick(2) == 0) graph.sizes.push_back({"new", "$new", {1, 4}});
    Value x = input(shape_of(graph.sizes.size() > 1 ? graph.sizes[1].variable() : 1 + pick(3)));
    made_.caches = 1 + pick(3);
    const Shape one = shape_of(graph.sizes[0].variable());
    const Value packed = graph.add_state("past", {DType::F32, {made_.caches, one[0], one[1]}}, Tensor());
    Values parts;
    for (int k = 0; k < made_.caches; ++k) {
      const Value keys = joined(b_.reshape(b_.slice(packed, 0, k, 1), one), b_.map(ScalarOp::Tanh, {x}), false);
      x = b_.add(x, attend(x, keys));
      parts.push_back(b_.reshape(keys, {1, keys->shape[0], keys->shape[1]}));
    }
    graph.set_output("past_next", b_.concat(parts, 0));
    output(x);
  }

  std::mt19937 random_;
  RandomStream made_;
  Builder b_;
  const int axis_;
  int64_t channels_ = 1;
};

}  // namespace

RandomStream random_stream(uint32_t seed) { return Generator(seed).run(); }

std::vector<std::vector<Tensor>> random_steps(const Graph& graph, uint32_t seed, int count) {
  std::vector<std::vector<Tensor>> steps(count);
  for (int step = 0; step < count; ++step) {
    const std::vector<Tensor> inputs = random_inputs(graph, seed * count + step);
    for (size_t k = 0; k < inputs.size(); ++k) {
      if (!graph.is_state_input(graph.input_names[k])) steps[step].push_back(inputs[k]);
    }
  }
  return steps;
}

}  // namespace ingot
