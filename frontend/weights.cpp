#include "frontend/weights.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/GlobPattern.h>

#include <algorithm>

#include "frontend/stream/copier.h"
#include "ir/text.h"

namespace ingot::frontend {
namespace {

constexpr size_t kMaxListed = 60;

/// A pattern passes over integers and single numbers, which are settings rather than trained values.
bool names_weight(const std::string& grad, const NamedTensor& weight) {
  if (grad == weight.name) return true;
  if (!llvm::StringRef(grad).contains('*') || !is_float(weight.tensor.dtype()) || weight.tensor.shape().empty())
    return false;
  llvm::Expected<llvm::GlobPattern> pattern = llvm::GlobPattern::create(grad);
  if (!pattern) fail("--grad ", quote(grad), ": ", llvm::toString(pattern.takeError()));
  return pattern->match(weight.name);
}

std::string listed(const Names& names) {
  if (names.empty()) return "none";
  const size_t rest = names.size() - std::min(names.size(), kMaxListed);
  return join(llvm::drop_end(names, rest), ", ", quote) + (rest > 0 ? cat(" and ", rest, " more") : "");
}

}  // namespace

Value NamedWeights::value(Builder& b, const std::string& name, const Tensor& data) {
  if (const Value input = input_for(name, data)) return input;
  return b.append({{.tensor = data}, {}, {}, {}, {name}}, {data.type()}).result();
}

Value NamedWeights::input_for(const std::string& name, const Tensor& data) {
  const NamedTensor weight{name, data};
  if (is_float(data.dtype())) floats_.insert(name);
  if (llvm::none_of(grads_, [&](const std::string& grad) { return names_weight(grad, weight); })) return nullptr;
  require(is_float(data.dtype()), "--grad names the weight ", quote(name), ", which is ", data.type(),
          "; only floats have gradients");
  for (const Taken& taken : taken_) {
    if (taken.stored.name != name) continue;
    require(taken.stored.tensor == data, "--grad names ", quote(name), ", but two weights have that name");
    return taken.input.get();
  }
  taken_.push_back({weight, std::make_unique<ValueDef>(ValueDef{data.type()})});
  return taken_.back().input.get();
}

bool NamedWeights::is_spelled_out(const std::string& name) const { return llvm::is_contained(grads_, name); }

void NamedWeights::add_to(Graph& graph) {
  const Names inputs(graph.input_names.begin(), graph.input_names.end());
  for (const std::string& grad : grads_) {
    bool found = inputs.contains(grad);
    for (auto& [stored, input] : taken_) {
      if (!names_weight(grad, stored)) continue;
      require(!inputs.contains(stored.name), "--grad names ", quote(stored.name), ", both an input and a weight");
      found = true;
      if (input == nullptr) continue;
      graph.input_names.push_back(stored.name);
      graph.body.arguments.push_back(std::move(input));
      graph.weights.push_back(stored);
    }
    require(found, "--grad names ", quote(grad), ", which is no input or weight; the inputs are ", listed(inputs),
            ", and the weights of floats are ", listed(floats_));
  }
}

std::vector<std::string> named_by(const std::vector<std::string>& grads, const Graph& graph) {
  std::vector<std::string> names;
  for (const std::string& grad : grads) {
    if (llvm::is_contained(graph.input_names, grad)) add_sources(names, {grad});
    for (const NamedTensor& weight : graph.weights) {
      if (names_weight(grad, weight)) add_sources(names, {weight.name});
    }
  }
  return names;
}

Graph with_named_weights(Graph graph, const ReadOptions& options) {
  if (options.grads.empty()) return graph;
  NamedWeights weights(options);
  Copier copier;
  for_each_node(graph.body, [&](const Node& node) {
    const bool is_named = node.op == Op::Const && node.sources.size() == 1;
    if (const Value input = is_named ? weights.input_for(node.sources[0], node.tensor) : nullptr)
      copier.values[node.result()] = input;
  });
  Graph copy = copier.copy(graph);
  weights.add_to(copy);
  return copy;
}

}  // namespace ingot::frontend
