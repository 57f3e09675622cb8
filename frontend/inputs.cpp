#include "frontend/inputs.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/open_file.h"
#include "frontend/settle_inputs.h"
#include "frontend/stream/stream.h"
#include "ir/limits.h"
#include "ir/readable.h"
#include "ir/verify.h"

namespace ingot::frontend {
namespace {

void pair_states(const std::map<std::string, std::string>& pairs, Graph& graph) {
  for (const std::string& input : graph.input_names) {
    const auto pair = pairs.find(input);
    if (pair == pairs.end() || graph.is_state_input(input)) continue;
    if (!llvm::is_contained(graph.output_names, pair->second)) {
      fail("--state ", input, "=", pair->second, " names no output",
           what_there_is(pair->second, {graph.output_names.begin(), graph.output_names.end()}));
    }
    graph.states.push_back({input, pair->second, Tensor(graph.input(input)->dtype, {})});
  }
  if (!pairs.empty()) verify(graph);
}

void make_constant(const NeedsConstant& need, std::vector<Input>& inputs, Model& model) {
  require(!need.inputs.empty(), need.what());
  for (Input& input : inputs) {
    if (!need.inputs.contains(input.name)) continue;
    if (!input.example) {
      fail(need.what(), "; fix it with ",
           join(need.inputs, " ", [](const std::string& name) { return "--const " + shell_word(name + "=VALUE"); }));
    }
    std::vector<std::string> elements;
    for (int64_t i = 0; i < input.example->size(); ++i) elements.push_back(print_element(*input.example, i));
    model.bound.insert(input.name);
    model.notes.push_back(cat("input '", input.name, "' decides a shape or axes; took --const ",
                              shell_word(cat(input.name, "=", join(elements, ","))), " from its array"));
    input.constant = std::exchange(input.example, std::nullopt);
  }
}

/// Drops the seed's example if the graph has no use for it, and makes one up if it is lacking.
void settle_seed(Input& seed, const ReadOptions& options, Model& model) {
  if (!llvm::is_contained(model.graph.input_names, seed.name)) {
    seed.example.reset();
  } else if (options.examples && !seed.example) {
    seed.example = Tensor(seed.dtype, {});
    model.notes.push_back(cat("the model draws random numbers; took 0 for its input '", seed.name, "'"));
  }
}

Model bind_offline(const std::vector<DeclaredInput>& declared, const ReadOptions& options,
                   const GraphMaker& make_graph) {
  Model model;
  std::vector<Size> sizes;
  std::vector<Input> inputs = settle(declared, with_empty_caches(declared, options), sizes, model);
  if (options.examples) check_sizes(inputs, sizes);
  while (true) {
    try {
      model.graph = make_graph(inputs, sizes);
      break;
    } catch (const NeedsConstant& need) {
      make_constant(need, inputs, model);
    }
  }
  pair_states(state_pairs(declared, options), model.graph);
  for (Input& input : inputs) {
    if (input.is_seed) settle_seed(input, options, model);
    if (input.example) model.inputs.push_back(*input.example);
  }
  return model;
}

/// The inputs are settled for one hop, or for the whole signals, and the graph is made for other lengths.
Model bind_streamed(std::vector<DeclaredInput> declared, ReadOptions options, const GraphMaker& make_graph) {
  check_flags(declared, options);
  const std::vector<StreamedInput> streamed = take_streamed_axes(declared, options);
  std::map<std::string, std::string> unused;
  const Examples signals = options.whole_signals ? match_examples(declared, options, unused) : Examples{};
  for (const StreamedInput& input : llvm::reverse(streamed)) {
    const Ints shape = signals.contains(input.name) ? signals.at(input.name).shape() : Ints{};
    options.dims[input.size] = input.axis < std::ssize(shape) ? shape[input.axis] : input.hop;
  }
  Names states;
  for (const auto& pair : state_pairs(declared, options)) states.insert(pair.first);
  Model step;
  Model model = bind_offline(declared, options, [&](const std::vector<Input>& inputs, const std::vector<Size>&) {
    step = stream_model(inputs, streamed, states, make_graph, !signals.empty());
    return std::move(step.graph);
  });
  for (const State& state : model.graph.states) {
    require(!model.graph.streams.inputs.contains(state.input) && !model.graph.streams.outputs.contains(state.output),
            "the state '", state.input,
            "' runs along the streamed axis; a model that keeps its own history needs no --stream");
  }
  model.reach = std::move(step.reach);
  llvm::append_range(model.notes, step.notes);
  return model;
}

}  // namespace

DeclaredInput seed_input(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs) {
  std::string name = "seed";
  for (int copy = 2; llvm::is_contained(inputs, name) || llvm::is_contained(outputs, name); ++copy)
    name = cat("seed_", copy);
  return {.name = name, .dtype = DType::U64, .shape = std::vector<DeclaredSize>{}, .is_seed = true};
}

Model bind_inputs(const std::vector<DeclaredInput>& declared, const ReadOptions& options,
                  const GraphMaker& make_graph) {
  const GraphMaker bounded = [&](const std::vector<Input>& inputs, const std::vector<Size>& sizes) {
    for (const Input& input : inputs)
      naming_file(cat("input '", input.name, "' is too large"), [&] { check_size({input.dtype, input.shape}); });
    const Budget budget;
    return make_graph(inputs, sizes);
  };
  return options.hops.empty() ? bind_offline(declared, options, bounded) : bind_streamed(declared, options, bounded);
}

}  // namespace ingot::frontend
