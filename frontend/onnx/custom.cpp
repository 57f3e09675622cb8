#include "frontend/onnx/custom.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/custom/load.h"
#include "frontend/onnx/operator_table.h"
#include "frontend/open_file.h"

namespace ingot::frontend {
namespace {

using namespace custom;

Setting setting_of(const std::string& name, const Attribute& attribute) {
  if (const auto* whole = std::get_if<int64_t>(&attribute)) return number(*whole);
  if (const auto* real = std::get_if<double>(&attribute)) return real_number(*real);
  if (const auto* text = std::get_if<std::string>(&attribute)) return *text;
  if (const auto* tensor = std::get_if<Tensor>(&attribute)) return *tensor;
  if (const auto* list = std::get_if<Ints>(&attribute)) return Tensor::of_ints(*list);
  if (const auto* list = std::get_if<Reals>(&attribute)) return reals(*list);
  if (const auto* texts = std::get_if<Texts>(&attribute)) return join(*texts, ",");
  fail("a custom operator cannot take its attribute '", name, "', which is not numbers or text");
}

Attribute attribute_of(const Setting& setting) {
  const auto* tensor = std::get_if<Tensor>(&setting);
  if (tensor == nullptr) return std::get<std::string>(setting);
  const size_t rank = tensor->shape().size();
  if (rank <= 1 && tensor->dtype() == DType::I64) return rank == 0 ? Attribute(tensor->as_int()) : tensor->as_ints();
  if (rank > 1 || tensor->dtype() != DType::F64) return *tensor;
  const auto items = tensor->elements<double>();
  return rank == 0 ? Attribute(items[0]) : Reals(items.begin(), items.end());
}

std::vector<Type> stated_results(const ModelDef& model, const NodeDef& node, size_t count) {
  std::vector<Type> types;
  for (const std::string& name : llvm::ArrayRef(node.outputs).take_front(count)) {
    if (!model.stated_types.contains(name)) return {};
    types.push_back(model.stated_types.at(name));
  }
  return types;
}

// Within a function that replaces a built-in, its own name then means the built-in.
void set_apart(ModelDef& model, NodeDef& node) {
  auto entry = model.functions.extract({node.domain, node.op_type, node.overload});
  std::get<2>(entry.key()) = node.overload += "--ops";
  model.functions.insert(std::move(entry));
}

// The function is called by the one node of a model that is made for it.
Values call_function(ModelDef model, NodeDef node, Builder& b, const Use& use, Library& library) {
  if (node.domain.empty()) set_apart(model, node);
  const FunctionDef& function = *model.function_for(node);
  for (const auto& [name, setting] : use.attributes) {
    if (!use.optional.contains(name) || function.parameters.contains(name) || function.defaults.contains(name))
      node.attributes[name] = attribute_of(setting);
  }
  Data inputs;
  for (const Value input : use.inputs) {
    node.inputs.push_back(cat("input", inputs.size()));
    Datum& datum = inputs.emplace_back();
    if (input != nullptr) datum = input;
  }
  for (size_t k = 0; k < use.outputs; ++k) node.outputs.push_back(cat("output", k));
  node.name = b.sources.empty() ? node.op_type : b.sources.back();
  model.graph = {.inputs = node.inputs, .outputs = node.outputs, .nodes = {node}};
  require_supported_operators(model, &library);
  require(!may_draw(model), "a function of --ops cannot draw random numbers");
  Importer importer(model, b.region());
  importer.builder = b;
  importer.library = &library;
  NamedWeights none(ReadOptions{});
  importer.weights = &none;
  const Data outputs = importer.import_graph(model.graph, inputs, {.opsets = &model.opsets});
  b = importer.builder;
  return tensors_in(outputs);
}

}  // namespace

std::string operator_name(const NodeDef& node) {
  return node.domain.empty() ? node.op_type : cat(node.domain, ".", node.op_type);
}

Data apply_custom(Importer& importer, const NodeDef& node, const Scope& scope, const Data& inputs,
                  const AttributeMap& attributes, const OwnOperator& built_in) {
  Use use{.op = operator_name(node), .outputs = node.outputs.size()};
  for (const Datum& input : inputs)
    use.inputs.push_back(std::holds_alternative<std::monostate>(input) ? nullptr : tensor_in(input, "an input"));
  while (use.outputs > 0 && node.outputs[use.outputs - 1].empty()) --use.outputs;
  for (const auto& [name, attribute] : attributes) use.attributes[name] = setting_of(name, attribute);
  if (importer.as_stated && scope.parameters == nullptr)
    use.results = stated_results(importer.model(), node, use.outputs);
  const auto own = [&](Use& seen) {
    AttributeMap defaults;
    Values made;
    for (const Datum& output : built_in(defaults)) made.push_back(tensor_in(output, "an output"));
    for (const auto& [name, attribute] : defaults) seen.offer_default(name, setting_of(name, attribute));
    made.resize(std::min(made.size(), seen.outputs));
    return made;
  };
  const Values made = importer.library->apply(importer.builder, use, built_in ? BuiltIn(own) : nullptr);
  return {made.begin(), made.end()};
}

void custom::load_onnx(Library& library, const std::string& path) {
  llvm::SHA256 hash;
  std::unique_ptr<llvm::MemoryBuffer> file = open_file(path);
  const auto model =
      naming_file(path, [&] { return std::make_shared<ModelDef>(decode_model(std::move(file), path, hash)); });
  require(model->fault.empty(), path, ": ", model->fault);
  library.contents += llvm::toStringRef(hash.final());
  model->graph = {};
  for (const auto& [key, function] : model->functions) {
    NodeDef node;
    std::tie(node.domain, node.op_type, node.overload) = key;
    library.add({.op = operator_name(node),
                 .name = operator_name(node),
                 .place = path,
                 .apply = [model, node](Builder& b, const Use& use, Library& all) {
                   return call_function(*model, node, b, use, all);
                 }});
  }
}

}  // namespace ingot::frontend
