#include "frontend/weights.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "frontend/grad/paths.h"
#include "frontend/stream/copier.h"
#include "ir/suggest.h"
#include "ir/text.h"

namespace ingot::frontend {
namespace {

constexpr size_t kMaxListed = 60;

/// Only `*` is special, since nnabla's names hold brackets.
bool matches(llvm::StringRef pattern, llvm::StringRef name) {
  if (!pattern.contains('*')) return pattern == name;
  const auto [head, rest] = pattern.split('*');
  if (!name.consume_front(head)) return false;
  llvm::SmallVector<llvm::StringRef> pieces;
  rest.split(pieces, '*');
  if (!name.consume_back(pieces.pop_back_val())) return false;
  for (const llvm::StringRef piece : pieces) {
    if (!name.contains(piece)) return false;
    name = name.substr(name.find(piece) + piece.size());
  }
  return true;
}

bool excludes(llvm::StringRef grad, const std::string& name) { return grad.consume_front("!") && matches(grad, name); }

/// A pattern passes over integers and single numbers, which are settings rather than trained values.
bool names_weight(const std::string& grad, const NamedTensor& weight) {
  return grad == weight.name ||
         (is_float(weight.tensor.dtype()) && !weight.tensor.shape().empty() && matches(grad, weight.name));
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
  if (!is_spelled_out(name) && llvm::any_of(grads_, [&](const std::string& grad) { return excludes(grad, name); }))
    return nullptr;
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

std::optional<std::string> NamedWeights::match_of(Value value) const {
  for (const auto& [stored, input] : taken_) {
    if (input.get() == value && !is_spelled_out(stored.name)) return stored.name;
  }
  return std::nullopt;
}

void NamedWeights::refuse_settings(const Names& needed) const {
  Names settings;
  for (const auto& [stored, input] : taken_) {
    if (needed.contains(stored.name)) settings.insert(stored.name);
  }
  if (!settings.empty()) throw Untrainable(settings);
}

// A pattern none of whose weights has a gradient keeps them, for the error that says why.
void NamedWeights::refuse_idle_matches(const Graph& graph) const {
  Names moving;
  for (const NamedTensor& weight : graph.weights) {
    if (is_spelled_out(weight.name) || has_gradient(graph, weight.name)) moving.insert(weight.name);
  }
  Names idle;
  for (const std::string& grad : grads_) {
    Names matched;
    for (const NamedTensor& weight : graph.weights) {
      if (names_weight(grad, weight)) matched.insert(weight.name);
    }
    if (std::erase_if(matched, [&](const std::string& name) { return moving.contains(name); }) > 0) idle.merge(matched);
  }
  if (!idle.empty()) throw Untrainable(idle);
}

void NamedWeights::add_to(Graph& graph) {
  const Names inputs(graph.input_names.begin(), graph.input_names.end());
  for (const std::string& grad : grads_) {
    bool found =
        inputs.contains(grad) || llvm::any_of(floats_, [&](const std::string& name) { return excludes(grad, name); });
    for (auto& [stored, input] : taken_) {
      if (!names_weight(grad, stored)) continue;
      require(!inputs.contains(stored.name), "--grad names ", quote(stored.name), ", both an input and a weight");
      found = true;
      if (input == nullptr) continue;
      graph.input_names.push_back(stored.name);
      graph.body.arguments.push_back(std::move(input));
      graph.weights.push_back(stored);
    }
    if (found) continue;
    fail("--grad names ", quote(grad), ", which is no input or weight; the inputs are ", listed(inputs),
         ", and the weights of floats are ", listed(floats_),
         did_you_mean(grad, llvm::concat<const std::string>(inputs, floats_)));
  }
  require(grads_.empty() || !named_by(grads_, graph).empty(), "--grad only excludes weights; add --grad '*'");
  refuse_idle_matches(graph);
}

Model read_trainable(ReadOptions options, const std::function<Model(const ReadOptions&)>& read) {
  Names passed_over;
  while (true) {
    try {
      Model model = read(options);
      if (!passed_over.empty())
        model.notes.push_back("--grad passes over what has no gradient: " + listed(passed_over));
      return model;
    } catch (const Untrainable& found) {
      for (const std::string& name : found.weights) options.grads.push_back("!" + name);
      passed_over.insert(found.weights.begin(), found.weights.end());
    }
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
