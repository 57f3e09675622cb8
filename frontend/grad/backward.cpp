#include "frontend/grad/backward.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/grad/sweep.h"
#include "ir/uses.h"

namespace ingot::frontend {
namespace {

std::string gradient_name(const std::string& name, const std::vector<std::string>& taken) {
  std::string free = "grad_" + name;
  for (int copy = 2; llvm::is_contained(taken, free); ++copy) free = cat("grad_", name, "_", copy);
  return free;
}

Array take_gradient(const Array& output, const std::string& name, Graph& graph) {
  Names symbols;
  Access{output.shape()}.collect_variables(symbols);
  for (const Size& size : graph.sizes) symbols.erase(size.symbol);
  const Shape shape = symbols.empty() ? output.shape() : Shape{max_elements(output.shape())};
  graph.input_names.push_back(gradient_name(name, graph.input_names));
  const Array given = output.with(graph.body.add_argument({output.dtype(), shape})).cast(widened(output.dtype()));
  return symbols.empty() ? given : given.view(output.shape(), {{flatten(axes_of(output.shape()), output.shape())}});
}

/// Gives whether there were any.
bool drop_unread_rows(Region& region, const std::unordered_map<Value, int>& uses) {
  bool dropped = false;
  for (const auto& node : region.nodes) {
    for (Region& inner : node->regions) dropped |= drop_unread_rows(inner, uses);
    for (size_t k = node->results.size(); node->op == Op::Loop && k-- > node->inputs.size();) {
      if (uses.contains(node->result(k))) continue;
      node->results.erase(node->results.begin() + static_cast<std::ptrdiff_t>(k));
      node->regions[0].results.erase(node->regions[0].results.begin() + static_cast<std::ptrdiff_t>(k));
      dropped = true;
    }
  }
  return dropped;
}

}  // namespace

std::vector<std::string> gradient_names(const Graph& graph, const std::vector<std::string>& names) {
  std::vector<std::string> taken = graph.output_names;
  for (const std::string& name : names) taken.push_back(gradient_name(name, taken));
  return {taken.end() - std::ssize(names), taken.end()};
}

Backward differentiate(const Graph& graph, const std::vector<std::string>& names, std::optional<int64_t> max_trips) {
  ValueSet sources;
  for (const std::string& name : names) {
    require_gradient(graph, name);
    sources.insert(graph.input(name));
  }
  Backward backward{{.input_names = graph.input_names, .sizes = graph.sizes, .weights = graph.weights}};
  Graph& made = backward.graph;
  Builder b(made.body);
  Sweep sweep(b, graph, sources, max_trips);
  sweep.forward();

  Adjoints adjoints;
  for (const auto& [k, name, output] : llvm::enumerate(graph.output_names, graph.body.results)) {
    if (!sweep.varies(output)) continue;
    backward.outputs.push_back(k);
    b.sources = {name};
    adjoints.add(output, {take_gradient(sweep.copy_of(output), name, made)});
  }
  sweep.backward(graph.body, adjoints);

  made.output_names = gradient_names(graph, names);
  for (const std::string& name : names) {
    const Value source = graph.input(name);
    b.sources = {name};
    made.body.results.push_back(adjoints.total(source, sweep.copy_of(source)).cast(source->dtype).value());
  }
  do erase_nodes(made.body, dead_nodes(made));
  while (drop_unread_rows(made.body, count_uses(made)));
  return backward;
}

}  // namespace ingot::frontend
