#include "frontend/nnabla/plan.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/nnabla/unroll.h"
#include "ir/suggest.h"

namespace ingot::frontend::nnabla {
namespace {

std::string network_names(const ModelDef& model) {
  return join(model.networks, ", ", [](const NetworkDef& network) { return cat("'", network.name, "'"); });
}

/// Null if the network is run by none.
const ExecutorDef* choose_executor(const ModelDef& model, const std::string& name) {
  if (name.empty()) return model.executors.empty() ? nullptr : model.executors.data();
  auto found = std::ranges::find(model.executors, name, &ExecutorDef::network);
  if (found == model.executors.end() && std::ranges::count(model.networks, name, &NetworkDef::name) == 0)
    found = std::ranges::find(model.executors, name, &ExecutorDef::name);
  return found == model.executors.end() ? nullptr : &*found;
}

const NetworkDef& choose_network(const ModelDef& model, const ExecutorDef* executor, const std::string& given) {
  require(!model.networks.empty(), "it holds no network",
          model.parameters.empty() ? "" : "; give the network as the model, and this file with --parameters");
  if (executor == nullptr && given.empty()) return model.networks[0];
  const std::string& name = executor != nullptr ? executor->network : given;
  const auto found = std::ranges::find(model.networks, name, &NetworkDef::name);
  require(found != model.networks.end(), executor != nullptr ? "the executor runs '" : "--network names '", name,
          "', but the model has ", network_names(model),
          did_you_mean(name, model.networks, std::mem_fn(&NetworkDef::name)));
  return *found;
}

Texts unread_results(const NetworkDef& network) {
  Names read;
  for (const FunctionDef& function : network.functions) read.insert(function.inputs.begin(), function.inputs.end());
  Texts results;
  for (const FunctionDef& function : network.functions)
    llvm::copy_if(function.outputs, std::back_inserter(results), [&](auto& name) { return !read.contains(name); });
  return results;
}

/// Depth first from the outputs, as nnabla runs them. It stops at the inputs, even if a function gives them.
std::vector<FunctionDef> needed_functions(const Plan& plan) {
  std::map<std::string, const FunctionDef*> makers;
  for (const FunctionDef& function : plan.network.functions) {
    for (const std::string& name : function.outputs)
      require(makers.emplace(name, &function).second, "two functions give the variable '", name, "'");
  }
  for (const std::string& name : plan.inputs) makers.erase(name);

  std::vector<FunctionDef> order;
  std::map<const FunctionDef*, bool> finished;
  std::vector<std::pair<const FunctionDef*, size_t>> path;  // With how many of each one's inputs are seen to.
  const auto visit = [&](const std::string& name) {
    if (!makers.contains(name)) return;
    const auto [entry, is_new] = finished.emplace(makers.at(name), false);
    require(is_new || entry->second, "the variable '", name, "' depends on itself");
    if (is_new) path.emplace_back(entry->first, 0);
  };
  for (const std::string& output : plan.outputs) {
    for (visit(output); !path.empty();) {
      const auto [function, seen] = path.back();
      if (seen < function->inputs.size()) {
        visit(function->inputs[path.back().second++]);
        continue;
      }
      finished[function] = true;
      order.push_back(*function);
      path.pop_back();
    }
  }
  return order;
}

/// The variables that are read but that no function gives, in the file's order.
Texts leaves_of(const Plan& plan) {
  Names leaves(plan.outputs.begin(), plan.outputs.end());
  for (const FunctionDef& each : plan.network.functions) leaves.insert(each.inputs.begin(), each.inputs.end());
  for (const FunctionDef& each : plan.network.functions) {
    for (const std::string& name : each.outputs) leaves.erase(name);
  }
  Texts ordered(leaves.begin(), leaves.end());
  std::ranges::stable_sort(ordered, {}, [&](const std::string& name) { return plan.network.variable(name).position; });
  return ordered;
}

bool is_named_by_user(const std::string& name, const ReadOptions& options) {
  return options.shapes.contains(name) || options.constants.contains(name) ||
         llvm::any_of(options.states, [&](const std::string& pair) { return pair.starts_with(name + "="); }) ||
         (options.examples && std::ranges::count(*options.examples, name, &NamedTensor::name) > 0);
}

/// Makes each leaf that is no parameter either an input or a generated variable.
void settle_leaves(Plan& plan, const Generators& generators, bool inputs_are_listed, const ReadOptions& options) {
  for (const std::string& name : leaves_of(plan)) {
    const VariableDef& variable = plan.network.variable(name);
    if (llvm::is_contained(plan.inputs, name) || (variable.is_parameter && !generators.contains(name))) continue;
    const Filler& filler = generators.contains(name) ? generators.at(name) : variable.filler;
    if (is_named_by_user(name, options) || (filler.type.empty() && !inputs_are_listed)) {
      plan.inputs.push_back(name);
    } else if (filler.type.empty()) {
      plan.generators[name] = {"Constant", 0};
      plan.notes.push_back(
          cat("the executor leaves '", name, "' unset, so it is zero; --shape or --state makes it an input"));
    } else {
      plan.generators[name] = filler;
    }
  }
}

void take_ports(Plan& plan, const ExecutorDef& executor) {
  require(!executor.back_propagates, "executor '", executor.name, "' needs back-propagation, which is not supported");
  const auto add = [](Texts& ports, const std::string& name) {
    if (!llvm::is_contained(ports, name)) ports.push_back(name);
  };
  for (const auto& [name, data_name] : llvm::zip(executor.inputs, executor.data_names)) {
    add(plan.inputs, name);
    plan.input_of[data_name] = name;
  }
  for (const std::string& name : executor.outputs) add(plan.outputs, name);
  if (executor.evaluations > 1)
    plan.notes.push_back(cat("a call is one of the ", executor.evaluations, " evaluations that the executor combines"));
}

}  // namespace

Plan make_plan(const ModelDef& model, const ReadOptions& options) {
  const ExecutorDef* executor = choose_executor(model, options.network);
  Plan plan{unrolled(choose_network(model, executor, options.network))};
  const std::string& name = plan.network.name;
  if (options.network.empty() && (executor != nullptr ? model.executors.size() : model.networks.size()) > 1)
    plan.notes.push_back(cat("took network '", name, "'; --network chooses among ", network_names(model)));
  if (executor != nullptr) take_ports(plan, *executor);
  if (plan.outputs.empty()) plan.outputs = unread_results(plan.network);
  require(!plan.outputs.empty(), "network '", name, "' has no outputs");
  plan.network.functions = needed_functions(plan);

  Generators generators;
  if (model.training_generators.contains(name)) generators = model.training_generators.at(name);
  settle_leaves(plan, executor != nullptr ? executor->generators : generators, !plan.inputs.empty(), options);
  return plan;
}

void find_parameters(Plan& plan, const ModelDef& model) {
  Texts faults;
  for (const std::string& name : leaves_of(plan)) {
    if (llvm::is_contained(plan.inputs, name) || plan.generators.contains(name)) continue;
    const Ints& shape = plan.network.variable(name).shape;
    const auto found = model.parameters.find(parameter_key(name));
    if (found == model.parameters.end()) {
      faults.push_back(cat("'", name, "' is missing"));
    } else if (found->second.shape() != shape) {
      faults.push_back(cat("'", name, "' is [", join(found->second.shape()), "], but must be [", join(shape), "]"));
    } else {
      plan.parameters[name] = found->second;
    }
  }
  if (faults.empty()) return;
  require(!model.parameters.empty(), "it holds no parameters, and ", faults[0],
          "; give their .h5, .protobuf or .nnp file with --parameters");
  fail("the parameters do not fit network '", plan.network.name, "':\n  ", join(faults, "\n  "));
}

}  // namespace ingot::frontend::nnabla
