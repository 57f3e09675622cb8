#include "tests/grad/differences.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <random>

#include "frontend/grad/backward.h"
#include "frontend/grad/paths.h"
#include "ir/arithmetic.h"
#include "ir/evaluate.h"
#include "ir/verify.h"
#include "tests/support/random_graph.h"

namespace ingot {
namespace {

// So short a step seldom crosses a kink, and still leaves half of a double's digits.
constexpr double kStep = 1e-8, kTolerance = 1e-5;

void widen(Region& region) {
  const auto retype = [](auto& values) {
    for (const auto& value : values) value->dtype = value->dtype == DType::F32 ? DType::F64 : value->dtype;
  };
  retype(region.arguments);
  for (const auto& node : region.nodes) {
    retype(node->results);
    if (node->tensor.dtype() == DType::F32) node->tensor = cast_elements(node->tensor, DType::F64);
    for (Region& inner : node->regions) widen(inner);
  }
}

Tensor noise(const Ints& shape, std::mt19937& random) {
  Tensor tensor(DType::F64, shape);
  for (double& element : tensor.mutable_elements<double>()) element = std::ldexp(random(), -31) - 1;
  return tensor;
}

Tensor moved(const Tensor& x, const Tensor& direction, double step) {
  Tensor result(DType::F64, x.shape());
  for (auto [k, element] : llvm::enumerate(result.mutable_elements<double>()))
    element = x.elements<double>()[k] + step * direction.elements<double>()[k];
  return result;
}

struct Sum {
  double value = 0, squares = 0;

  void add(double term) {
    value += term;
    squares += term * term;
  }
};

}  // namespace

std::vector<std::string> differentiable_inputs(const Graph& graph) {
  std::vector<std::string> names = graph.input_names;
  std::erase_if(names, [&](const std::string& name) { return !frontend::has_gradient(graph, name); });
  return names;
}

std::string slope_errors(Graph graph, uint32_t seed) {
  widen(graph.body);
  const std::vector<std::string> names = differentiable_inputs(graph);
  const frontend::Backward backward = frontend::differentiate(graph, names, /*max_trips=*/20);
  verify(backward.graph);

  std::mt19937 random(seed);
  std::vector<Tensor> inputs = random_inputs(graph, seed);
  for (Tensor& input : inputs) input = is_float(input.dtype()) ? noise(input.shape(), random) : input;
  const std::vector<Tensor> outputs = evaluate(graph, inputs);
  std::vector<Tensor> given = inputs;
  for (const size_t k : backward.outputs) {
    const Shape& declared = backward.graph.body.arguments[given.size()]->shape;
    given.push_back(noise(is_static(declared) ? to_ints(declared) : outputs[k].shape(), random));
  }
  const std::vector<Tensor> gradients = evaluate(backward.graph, given);

  std::string errors;
  for (const auto& [name, gradient] : llvm::zip(names, gradients)) {
    const auto position = llvm::find(graph.input_names, name) - graph.input_names.begin();
    const Tensor direction = noise(gradient.shape(), random);
    const auto at = [&](double step) {
      std::vector<Tensor> point = inputs;
      point[position] = moved(inputs[position], direction, step);
      return evaluate(graph, point);
    };
    const std::vector<Tensor> above = at(kStep), below = at(-kStep);
    Sum claimed, measured;
    for (int64_t e = 0; e < gradient.size(); ++e) claimed.add(gradient.as_double(e) * direction.as_double(e));
    for (const auto& [k, weights] : llvm::zip(backward.outputs, llvm::drop_begin(given, inputs.size()))) {
      for (int64_t e = 0; e < outputs[k].size(); ++e)
        measured.add(weights.as_double(e) * (above[k].as_double(e) - below[k].as_double(e)) / (2 * kStep));
    }
    if (!(std::abs(claimed.value - measured.value) <= kTolerance * (1 + std::sqrt(measured.squares))))
      errors += cat(name, ": the gradient gives ", claimed.value, ", but differences give ", measured.value, "\n");
  }
  return errors;
}

}  // namespace ingot
