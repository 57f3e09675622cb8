#include "tests/random/hazards.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "ir/uses.h"

namespace ingot {
namespace {

constexpr int64_t kMostElements = 6'000, kMostProducts = 100'000;
constexpr int kMostTries = 20, kMostDepth = 2;

bool is_small(const Node& node) {
  const int64_t terms = node.op == Op::Contract || node.op == Op::Reduce ? max_elements(node.extents) : 1;
  return llvm::all_of(node.result_values(), [&](Value result) {
    const int64_t elements = max_elements(result->shape);
    return result->rank() <= 5 && elements <= kMostElements && elements * terms <= kMostProducts;
  });
}

class Mixer : Hazards {
 public:
  using Hazards::Hazards;

  Graph run() {
    pool_ = {input({DType::F32, first_shape()})};
    for (int64_t left = 2 + pick(6); left > 0; --left) grow(chance(4) ? any() : pool_.back());
    for (const State& state : graph_.states) {
      if (chance(2)) graph_.set_output(state.output, peer(graph_.input(state.input)));
    }
    add_outputs();
    if (!chance(8)) erase_nodes(graph_.body, dead_nodes(graph_));
    return std::move(graph_);
  }

 private:
  using Step = Value (Mixer::*)(Value);

  Value any() { return pool_[pick(pool_.size())]; }

  Shape first_shape() {
    Shape shape(one_of({1, 2, 2, 3, 3, 3, 4, 4}));
    do std::ranges::generate(shape, [&] { return size(); });
    while (max_elements(shape) > kMostElements / 4);
    if (chance(30)) shape[pick(shape.size())] = 0;
    for (int64_t left = one_of({0, 0, 0, 0, 0, 1, 1, 2}); left > 0; --left) {
      IndexExpr& open = shape[pick(shape.size())];
      const std::string name = cat("n", left);
      const Interval range{one_of({0, 0, 1, 2}), open.range().hi + 3};
      if (open.is_constant()) open = graph_.sizes.emplace_back(Size{name, "$" + name, range}).variable();
    }
    return shape;
  }

  void add_outputs() {
    Values outputs = {pool_.back()};
    for (int64_t left = pick(3); left > 0; --left) outputs.push_back(any());
    if (chance(8)) outputs.push_back(outputs.back());
    if (chance(30)) outputs.push_back(weights({size()}));
    if (!extras_.empty() && chance(2)) outputs.push_back(extras_[pick(extras_.size())]);
    for (const Value output : outputs) {
      graph_.output_names.push_back(cat("y", graph_.output_names.size()));
      graph_.body.results.push_back(output);
    }
  }

  Step any_step() {
    using M = Mixer;
    // clang-format off
    static constexpr auto kSteps = std::to_array<Step>({
        &M::unary, &M::binary, &M::binary, &M::transpose, &M::reshape, &M::slice, &M::pad, &M::concat, &M::roll,
        &M::repeat, &M::reduce, &M::row, &M::matmul, &M::convolve, &M::pool, &M::indexed, &M::masked, &M::loop,
        &M::integers, &M::casts, &M::near_roll, &M::near_roll, &M::spelled_roll, &M::with_neighbours,
        &M::with_neighbours, &M::assign, &M::dense_block, &M::through_nothing, &M::cut_by_data, &M::corner, &M::algebra,
        &M::normalized_layer, &M::pooled_product, &M::one_hot, &M::quantized_layer, &M::quantized_move,
        &M::narrow_weights, &M::byte_product, &M::any_branch, &M::any_loop, &M::remember});
    // clang-format on
    return kSteps[pick(kSteps.size())];
  }

  /// The caller gives the sizes of inputs, so those cannot depend on data.
  bool can_be_given(const Type& type) const {
    Names names;
    Access{type.shape}.collect_variables(names);
    for (const Size& size : graph_.sizes) names.erase(size.symbol);
    return names.empty();
  }

  /// Takes back what a step has built, unless it fits.
  Value attempt(Step step, Value x, bool same_type) {
    auto& nodes = b_.region().nodes;
    auto& inputs = graph_.body.arguments;
    const size_t node_count = nodes.size(), input_count = inputs.size(), pooled = pool_.size(), extras = extras_.size();
    try {
      const Value made = (this->*step)(x);
      if (made->rank() > 0 && (!same_type || Type(*made) == *x) &&
          llvm::all_of(llvm::drop_begin(nodes, node_count), [](const auto& node) { return is_small(*node); }) &&
          llvm::all_of(inputs, [&](const auto& given) { return can_be_given(*given); }))
        return made;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it did not fit.
    }
    nodes.resize(node_count);
    inputs.resize(input_count);
    graph_.input_names.resize(input_count);
    pool_.resize(pooled);
    extras_.resize(extras);
    return nullptr;
  }

  Value grow(Value x, bool same_type = false) {
    for (int tries = 0; tries < kMostTries; ++tries) {
      if (const Value made = attempt(any_step(), x, same_type)) return pool_.emplace_back(made);
    }
    return x;
  }

  /// Up to two steps inside a region, whose values nothing outside may use.
  Value grow_inside(Value x) {
    require(depth_ < kMostDepth, "it does not fit");
    const llvm::SaveAndRestore pool(pool_), extras(extras_);
    const llvm::SaveAndRestore depth(depth_, depth_ + 1);
    for (int64_t left = pick(3); left > 0; --left) x = grow(x, true);
    return x;
  }

  Value indexed(Value x) {
    require(element_count(x->shape).range().lo > 0, "no subscript would be in range");
    return chance(2) ? gather(x) : scatter(x);
  }

  Value condition() { return chance(5) ? b_.scalar(DType::Bool, static_cast<double>(pick(2))) : input({DType::Bool}); }

  Value any_branch(Value x) {
    const auto arm = [&] { return Values{grow_inside(x), peer(x)}; };
    const Values results = b_.branch(condition(), arm, arm);
    pool_.push_back(results[1]);
    return results[0];
  }

  // The carried values may swap places, or be one value, or come from outside.
  Value any_loop(Value x) {
    const IndexExpr trips = chance(3) ? given_below(4) : pick(4);
    const bool conditional = chance(3);
    const Values initial = {condition(), x, peer(x)};
    const auto body = [&](const IndexExpr& trip, const Values& carried) {
      const Value next = b_.map(Tanh, {b_.sub(grow_inside(carried[1]), carried[2])});
      const Value goes_on = b_.map(Less, {b_.iota(DType::I64, {}, trip), input({DType::I64})});
      const std::initializer_list<Value> choices = {next, next, carried[1], carried[2], x};
      return Values{goes_on, one_of(choices), one_of(choices), one_of(choices)};
    };
    const Values results = b_.loop(trips, initial, body, conditional);
    pool_.push_back(results[2]);
    return results[chance(3) ? 3 : 1];
  }

  // The next value shifts the old one, or nearly does. `run` may put any other of its type in its place.
  Value remember(Value x) {
    const int64_t elements = element_count(x->shape).constant();
    require(depth_ == 0 && elements > 0 && elements <= kMostElements / 5, "it does not fit");
    const int axis = axis_of(x);
    const int64_t hop = x->shape[axis].constant(), length = chance(2) ? hop : 2 * hop + pick(3);
    const Type type{DType::F32, frontend::replaced(x->shape, axis, length)};
    const Tensor start = chance(2) ? Tensor() : random_tensor(DType::F32, to_ints(type.shape), random_);
    const Value old = graph_.add_state("state", type, start), both = b_.concat({old, x}, axis);
    const Value next = b_.slice(both, axis, chance(4) ? pick(hop + 1) : hop, length);
    graph_.set_output(graph_.states.back().output, next);
    pool_.push_back(old);
    return one_of({both, next, old});
  }

  int depth_ = 0;
};

}  // namespace

Graph random_hazards(uint32_t seed) { return Mixer(seed).run(); }

}  // namespace ingot
