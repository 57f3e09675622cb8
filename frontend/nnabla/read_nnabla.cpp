// Settles a network's inputs, and runs its functions on them.
#include "frontend/nnabla/read_nnabla.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/inputs.h"
#include "frontend/nnabla/custom.h"
#include "frontend/nnabla/function_table.h"
#include "frontend/nnabla/plan.h"
#include "frontend/ops/random.h"
#include "frontend/weights.h"

namespace ingot::frontend {
namespace {

using namespace nnabla;

constexpr const char* kBatch = "batch";

void require_supported_functions(const NetworkDef& network, const custom::Library* library) {
  std::map<std::string, std::string> missing;
  for (const FunctionDef& function : network.functions) {
    const bool is_custom = library != nullptr && library->defines(function.type, /*is_built_in=*/false);
    if (find_function(function.type) == nullptr && !is_custom) missing.emplace(function.type, function.name);
  }
  require(missing.empty(), "unsupported functions:\n  ",
          join(missing, "\n  ", [](const auto& each) { return cat(each.first, " (function '", each.second, "')"); }),
          custom::kHowToDefine);
}

/// Without these attributes, nnabla runs all the same, and gives infinities or other nonsense.
void note_defaults(Plan& plan) {
  static const std::multimap<std::string, std::string> needed = {{"ImageAugmentation", "contrast"},
                                                                 {"INQAffine", "num_bits"},
                                                                 {"INQConvolution", "num_bits"},
                                                                 {"KLMultinomial", "base_axis"},
                                                                 {"QuantizeLinear", "dtype"},
                                                                 {"QuantizeLinear", "round_mode"},
                                                                 {"SoftPlus", "beta"},
                                                                 {"VATNoise", "base_axis"}};
  for (const auto& [type, attribute] : needed) {
    const auto found = llvm::find_if(plan.network.functions, [&](const FunctionDef& function) {
      return function.type == type && !function.attributes.contains(attribute);
    });
    if (found == plan.network.functions.end()) continue;
    plan.notes.push_back(cat("function '", found->name, "' (", type, ") has no '", attribute,
                             "', so it takes the documented default; nnabla reads zero, and gives another answer"));
  }
}

/// An array may also go by the name of the data that the executor feeds to its input.
void rename_examples(const Plan& plan, ReadOptions& options) {
  if (!options.examples) return;
  for (NamedTensor& example : *options.examples) {
    if (!llvm::is_contained(plan.inputs, example.name) && plan.input_of.contains(example.name))
      example.name = plan.input_of.at(example.name);
  }
}

/// A file gives no types. An input is f32, unless its example holds integers.
DType dtype_of(const std::string& input, size_t position, const ReadOptions& options) {
  for (const auto& [name, tensor] : options.examples.value_or(std::vector<NamedTensor>{})) {
    if ((name == input || name == cat("arr_", position)) && is_integer(tensor.dtype())) return tensor.dtype();
  }
  return DType::F32;
}

bool may_draw(const Plan& plan) {
  static const Functions drawing = random_functions();
  return llvm::any_of(plan.network.functions, [](const FunctionDef& each) { return drawing.contains(each.type); }) ||
         llvm::any_of(llvm::make_second_range(plan.generators),
                      [](const Filler& filler) { return filler.type == "Normal" || filler.type == "Uniform"; });
}

std::vector<DeclaredInput> declare_inputs(const Plan& plan, const ReadOptions& options) {
  std::vector<DeclaredInput> declared;
  for (const std::string& name : plan.inputs) {
    std::vector<DeclaredSize> sizes;
    for (const int64_t size : plan.network.variable(name).shape)
      sizes.push_back(size < 1 ? DeclaredSize{{}, kBatch} : DeclaredSize{size});
    declared.push_back({name, dtype_of(name, declared.size(), options), sizes});
  }
  if (may_draw(plan)) declared.push_back(seed_input(plan.inputs, plan.outputs));
  return declared;
}

/// Where the first input that has the batch size has it.
std::optional<std::pair<size_t, size_t>> batch_place(const Plan& plan) {
  for (const auto& [input, name] : llvm::enumerate(plan.inputs)) {
    for (const auto& [axis, size] : llvm::enumerate(plan.network.variable(name).shape)) {
      if (size < 1) return std::pair(input, axis);
    }
  }
  return std::nullopt;
}

bool binds_batch(const Plan& plan, const ReadOptions& options) {
  const auto has_shape = [&](const std::string& name) {
    return options.shapes.contains(name) &&
           llvm::any_of(plan.network.variable(name).shape, [](auto n) { return n < 1; });
  };
  return options.examples || options.dims.contains(kBatch) || options.ranges.contains(kBatch) ||
         options.hops.contains(kBatch) || llvm::any_of(plan.inputs, has_shape);
}

/// Builds one graph.
class Importer {
 public:
  /// The variables in `kept` become state.
  Importer(const Plan& plan, const ReadOptions& options, const Names& kept, Graph& graph, Names& notes)
      : plan_(plan),
        kept_(kept),
        scope_(plan.network, graph, notes),
        weights_(options),
        library_(options.library.get()) {}

  /// Gives the parameters and generated variables that a function has changed.
  Names run(const std::vector<Input>& inputs) {
    Graph& graph = scope_.graph;
    // States come after the model's own outputs, and are added before those are known.
    graph.output_names = plan_.outputs;
    graph.body.results.resize(plan_.outputs.size());
    add_inputs(inputs);
    for (const auto& [name, tensor] : plan_.parameters) add_stored(name, tensor);
    for (const auto& [name, filler] : plan_.generators) add_generated(name, filler);
    for (const FunctionDef& function : plan_.network.functions) add_call(function);
    for (const std::string& name : plan_.outputs) graph.set_output(name, result(name));
    for (const auto& [name, output] : state_outputs_) graph.set_output(output, result(name));
    weights_.add_to(graph);
    return scope_.written;
  }

 private:
  Value result(const std::string& name) {
    return Array(scope_.builder, scope_.variables.at(name)).cast(DType::F32).value();
  }

  void add_inputs(const std::vector<Input>& inputs) {
    const auto place = batch_place(plan_);
    scope_.batch = place ? inputs[place->first].shape[place->second] : std::max<int64_t>(plan_.network.batch_size, 1);
    for (const Input& input : inputs) {
      Value& value = input.is_seed ? scope_.seed : scope_.variables[input.name];
      if (input.is_seed) scope_.seed_name = input.name;
      if (input.constant) value = scope_.builder.constant(*input.constant);
      if (input.constant || input.is_seed) continue;
      value = scope_.graph.body.add_argument({input.dtype, input.shape});
      scope_.graph.input_names.push_back(input.name);
    }
  }

  void add_stored(const std::string& name, const Tensor& tensor) {
    if (kept_.contains(name)) return add_state(name, tensor.type(), tensor);
    scope_.variables[name] = weights_.value(scope_.builder, name, tensor);
  }

  void add_state(const std::string& name, const Type& type, const Tensor& start) {
    require(is_static(type.shape), "a function changes '", name, "', so the batch size must be fixed");
    scope_.variables[name] = scope_.graph.add_state(name, type, start);
    state_outputs_[name] = scope_.graph.states.back().output;
  }

  void add_generated(const std::string& name, const Filler& filler) {
    const Shape shape = scope_.stated_shape(name);
    const Tensor multiplier = Tensor::scalar(DType::F32, filler.multiplier);
    if (kept_.contains(name) && filler.type == "Constant") return add_state(name, {DType::F32, shape}, multiplier);
    scope_.builder.sources = {name};
    const Array scale(scope_.builder, scope_.builder.constant(multiplier));
    const Array value = filler.type == "Constant" ? scale : pattern(name, filler.type, shape) * scale;
    scope_.variables[name] = value.broadcast(shape).value();
  }

  Array pattern(const std::string& name, const std::string& type, const Shape& shape) {
    if (type == "Normal") return random_normal(scope_.next_key(), DType::F32, shape);
    if (type == "Uniform") return random_uniform(scope_.next_key(), DType::F32, shape) * 2 - 1;
    require(type == "Range" && !shape.empty(), "variable '", name, "' is generated as '", type,
            "', which is not supported");
    return {scope_.builder, scope_.builder.iota(DType::F32, shape, axes_of(shape).back())};
  }

  Arrays apply(const FunctionDef& function) {
    const auto* found = find_function(function.type);
    const std::function<Arrays(Call&)> own = [&](Call& call) {
      Arrays results = (*found)(call);
      call.require_all_read();
      return results;
    };
    if (library_ != nullptr && library_->defines(function.type, found != nullptr))
      return apply_custom(function, scope_, found != nullptr ? own : nullptr, *library_);
    Call call(function, scope_);
    return own(call);
  }

  void add_call(const FunctionDef& function) {
    scope_.builder.sources = {function.name};
    try {
      const Arrays results = apply(function);
      require(function.outputs.size() <= results.size(), "it has ", function.outputs.size(), " outputs, but gives ",
              results.size());
      for (const auto& [name, result] : llvm::zip(function.outputs, results)) {
        if (!llvm::is_contained(plan_.inputs, name)) scope_.variables[name] = result.value();
      }
    } catch (const Error& error) {
      fail("function '", function.name, "' (", function.type, "): ", error.what(), batch_hint());
    }
  }

  /// nnabla guesses which sizes are the batch's when it saves, and leaves that size in other attributes.
  std::string batch_hint() const {
    const int64_t saved = plan_.network.batch_size;
    if (saved < 1 || scope_.batch == saved) return "";
    return cat("\n  the batch size is ", scope_.batch,
               "; a network may need the one it was saved with: --dim batch=", saved);
  }

  const Plan& plan_;
  const Names& kept_;
  Scope scope_;
  NamedWeights weights_;
  custom::Library* library_;
  std::map<std::string, std::string> state_outputs_;
};

Graph make_graph(const Plan& plan, const ReadOptions& options, const std::vector<Input>& inputs,
                 const std::vector<Size>& sizes, Names& notes) {
  notes.clear();  // Those of an earlier reading, at other sizes.
  Graph graph{.sizes = sizes};
  const Names written = Importer(plan, options, {}, graph, notes).run(inputs);
  if (written.empty()) return graph;
  Graph stateful{.sizes = sizes};
  Importer(plan, options, written, stateful, notes).run(inputs);
  return stateful;
}

/// The batch size is 1 unless the user says otherwise. If only some of a network's inputs have it, they decide.
void settle_batch(Plan& plan, ReadOptions& options) {
  if (plan.inputs.empty()) {
    const auto given = options.dims.extract(kBatch);
    plan.network.batch_size = given ? given.mapped() : 1;
  } else if (batch_place(plan) && !binds_batch(plan, options)) {
    options.dims[kBatch] = 1;
    plan.notes.emplace_back("took a batch size of 1; --dim batch=N sets another");
  }
}

}  // namespace

Model read_nnabla(const nnabla::ModelDef& model, const ReadOptions& given) {
  require(given.items.empty(), "--items does not apply to nnabla, whose inputs are all tensors");
  ReadOptions options = given;
  Plan plan = make_plan(model, options);
  require_supported_functions(plan.network, options.library.get());
  find_parameters(plan, model);
  note_defaults(plan);
  rename_examples(plan, options);
  settle_batch(plan, options);
  Names notes;
  Model read = bind_inputs(declare_inputs(plan, options), options, [&](const auto& inputs, const auto& sizes) {
    return make_graph(plan, options, inputs, sizes, notes);
  });
  for (const auto& alias : plan.input_of) {
    if (options.examples) read.input_of.insert(alias);
  }
  llvm::append_range(read.notes, plan.notes);
  llvm::append_range(read.notes, notes);
  return read;
}

}  // namespace ingot::frontend
