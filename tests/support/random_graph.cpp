#include "tests/support/random_graph.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "driver/compare.h"
#include "tests/support/graph_grower.h"

namespace ingot {
namespace {

constexpr int64_t kMostElements = 40'000;

class Generator : GraphGrower {
 public:
  using GraphGrower::GraphGrower;

  Graph run() {
    Shape shape(2 + pick(3));
    do std::ranges::generate(shape, [&] { return size(); });
    while (max_elements(shape) > kMostElements / 4);
    if (pick(8) == 0) shape = {1 + pick(5), 1024 + pick(200)};
    if (pick(4) == 0) {
      IndexExpr& open = shape[pick(shape.size())];
      open = graph_.sizes.emplace_back(Size{"n", "$n", {1, open.constant() + 2}}).variable();
    }
    pool_ = {input({DType::F32, shape})};
    for (int64_t left = 2 + pick(9); left > 0; --left) grow();
    graph_.body.results = {pool_.back()};
    for (int64_t left = pick(3); left > 0; --left) graph_.body.results.push_back(pool_[pick(pool_.size())]);
    if (!extras_.empty() && pick(2) == 0) graph_.body.results.push_back(extras_.back());
    for (size_t k = 0; k < graph_.body.results.size(); ++k) graph_.output_names.push_back(cat("y", k));
    return std::move(graph_);
  }

 private:
  // An operation that does not fit its operand throws, and another is drawn.
  void grow() {
    constexpr std::array kSteps = {
        &Generator::unary,  &Generator::binary,   &Generator::binary,  &Generator::transpose, &Generator::reshape,
        &Generator::slice,  &Generator::pad,      &Generator::concat,  &Generator::roll,      &Generator::repeat,
        &Generator::reduce, &Generator::row,      &Generator::matmul,  &Generator::convolve,  &Generator::convolve,
        &Generator::pool,   &Generator::gather,   &Generator::scatter, &Generator::masked,    &Generator::loop,
        &Generator::branch, &Generator::integers, &Generator::casts};
    for (int tries = 0; tries < 20; ++tries) {
      try {
        const Value made = (this->*kSteps[pick(kSteps.size())])(pick(4) > 0 ? pool_.back() : pool_[pick(pool_.size())]);
        if (made->rank() == 0 || made->rank() > 5 || max_elements(made->shape) > kMostElements ||
            element_count(made->shape).range().lo < 1)
          continue;
        return pool_.push_back(made);
      } catch (const Error&) {
        continue;
      }
    }
  }
};

}  // namespace

Tensor random_tensor(DType dtype, const Ints& shape, std::mt19937& random) {
  Tensor values(DType::F64, shape);
  for (double& value : values.mutable_elements<double>()) {
    value = dtype == DType::Bool ? static_cast<double>(random() % 2)
                                 : (static_cast<double>(random() % 17) - 8) / (is_float(dtype) ? 4 : 1);
  }
  return cast_elements(values, dtype);
}

std::vector<uint32_t> seeds(uint32_t count) {
  uint32_t first = 0, last = count - 1;
  if (const char* range = std::getenv("INGOT_SEEDS")) {
    const auto [from, to] = llvm::StringRef(range).split("..");
    require(!from.getAsInteger(10, first) && !to.getAsInteger(10, last), "INGOT_SEEDS takes FIRST..LAST");
  }
  std::vector<uint32_t> all(last - first + 1);
  std::iota(all.begin(), all.end(), first);
  return all;
}

Graph random_graph(uint32_t seed) { return Generator(seed).run(); }

std::vector<Tensor> random_inputs(const Graph& graph, uint32_t seed) {
  std::mt19937 random(seed + 1);
  Bindings sizes;
  for (const Size& size : graph.sizes)
    sizes[size.symbol] = size.range.lo + static_cast<int64_t>(random() % (size.range.hi - size.range.lo + 1));
  std::vector<Tensor> inputs;
  for (const auto& input : graph.body.arguments) {
    inputs.push_back(random_tensor(input->dtype, to_ints(Access{input->shape}.substitute(sizes).index), random));
  }
  return inputs;
}

std::string differences(const std::vector<Tensor>& got, const std::vector<Tensor>& expected) {
  std::string found;
  for (size_t k = 0; k < expected.size(); ++k) {
    // Inputs are near 1 in size, so a result that cancels to far less than that is all rounding.
    double largest = 1e-30;
    for (int64_t at = 0; at < expected[k].size(); ++at)
      largest = std::max(largest, std::abs(expected[k].as_double(at)));
    const Comparison comparison = compare_tensors(got.at(k), expected[k], std::max(1e-3, 2e-5 / largest));
    if (!comparison.matches) found += cat("output ", k, ": ", comparison.summary, "\n");
  }
  return found;
}

}  // namespace ingot
