#include "frontend/read_model.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "frontend/custom/library.h"
#include "frontend/negative_sizes.h"
#include "frontend/nnabla/decode.h"
#include "frontend/nnabla/plan.h"
#include "frontend/nnabla/read_nnabla.h"
#include "frontend/onnx/containers.h"
#include "frontend/onnx/custom.h"
#include "frontend/open_file.h"
#include "frontend/outline_of.h"
#include "frontend/stream/copier.h"
#include "frontend/tflite/read_tflite.h"
#include "frontend/weights.h"
#include "ir/scanner.h"
#include "ir/text.h"

namespace ingot {
namespace {

using namespace frontend;

void refuse_other_formats(llvm::StringRef bytes) {
  require(!bytes.starts_with("ingot-program"),
          "this is a program dump, which is only for reading; give a graph dump, ending in .ir");
  require(!bytes.starts_with("PK\x03\x04"), "this is a zip archive, not an ONNX model; export the model to ONNX");
}

bool is_tflite(llvm::StringRef path, llvm::StringRef bytes) {
  return bytes.substr(4).starts_with("TFL3") || path.ends_with(".tflite");
}

bool is_nnabla(llvm::StringRef path, llvm::StringRef bytes) {
  static const Names extensions = {".nnp", ".nntxt", ".prototxt", ".protobuf"};
  return extensions.contains(llvm::sys::path::extension(path).lower()) ||
         (bytes.starts_with("PK\x03\x04") && bytes.contains("nnp_version.txt"));
}

nnabla::ModelDef decode_nnabla(const std::string& path, llvm::StringRef bytes, const ReadOptions& options,
                               llvm::SHA256& hash) {
  nnabla::ModelDef model;
  naming_file(path, [&] { nnabla::decode_into(model, path, bytes); });
  for (const std::string& other : options.parameters) {
    const std::unique_ptr<llvm::MemoryBuffer> file = open_file(other);
    hash.update(file->getBuffer());
    nnabla::ModelDef more;
    naming_file(other, [&] { nnabla::decode_into(more, other, file->getBuffer()); });
    require(!more.parameters.empty(), other, ": it holds no parameters");
    more.parameters.merge(model.parameters);
    model.parameters = std::move(more.parameters);
  }
  return model;
}

bool is_ir_text(llvm::StringRef bytes) { return Scanner(bytes, "").sees("ingot-ir"); }

ModelDef decode_file(const std::string& path, std::unique_ptr<llvm::MemoryBuffer> file, llvm::SHA256& hash) {
  refuse_other_formats(file->getBuffer());
  return decode_model(std::move(file), path, hash);
}

void collect_operators(const GraphDef& graph, Names& operators) {
  for (const NodeDef& node : graph.nodes) {
    operators.insert(operator_name(node));
    for (const GraphDef* inner : subgraphs_of(node)) collect_operators(*inner, operators);
  }
}

/// The constant's node takes the argument over as its result, so the readers stay as they are.
void make_argument_constant(Graph& graph, size_t position, const Tensor& tensor) {
  const auto offset = static_cast<std::ptrdiff_t>(position);
  auto node = std::make_unique<Node>();
  node->tensor = tensor;
  node->results.push_back(std::move(graph.body.arguments[position]));
  node->results[0]->node = node.get();
  graph.body.nodes.insert(graph.body.nodes.begin(), std::move(node));
  graph.body.arguments.erase(graph.body.arguments.begin() + offset);
  graph.input_names.erase(graph.input_names.begin() + offset);
}

Model bind_parsed_graph(Graph graph, ReadOptions options) {
  const bool streams = !options.hops.empty();
  require(streams || (options.dims.empty() && options.ranges.empty()),
          "--dim does not apply to IR text, which states its sizes");
  require(options.items.empty(), "--items does not apply to IR text, whose inputs are all tensors");
  std::map<std::string, std::string> size_names;
  for (const Size& size : graph.sizes) size_names[size.symbol] = size.name;
  for (const State& state : graph.states) options.states.push_back(cat(state.input, "=", state.output));
  std::vector<DeclaredInput> declared;
  for (const auto& [name, argument] : llvm::zip(graph.input_names, graph.body.arguments)) {
    require(
        streams || is_static(argument->shape) || !(options.shapes.contains(name) || options.constants.contains(name)),
        "input '", name, "' has run-time sizes, which IR text cannot have fixed");
    std::vector<DeclaredSize> sizes;
    for (const IndexExpr& size : argument->shape) {
      if (size.is_variable() && !streams) options.ranges[size_names[size.name()]] = size.range();
      sizes.push_back(size.is_variable() ? DeclaredSize{{}, size_names[size.name()]} : DeclaredSize{size.constant()});
    }
    declared.push_back({name, argument->dtype, sizes});
  }
  return bind_inputs(declared, options, [&](const std::vector<Input>& inputs, const std::vector<Size>&) {
    std::vector<Type> types;
    for (const Input& input : inputs) types.push_back({input.dtype, input.shape});
    Graph made = streams ? with_input_types(graph, types) : std::move(graph);
    for (size_t i = inputs.size(); i-- > 0;) {
      if (const std::optional<Tensor>& constant = inputs[i].constant) make_argument_constant(made, i, *constant);
    }
    return with_named_weights(std::move(made), options);
  });
}

Model read_any_format(const std::string& path, const ReadOptions& options) {
  std::unique_ptr<llvm::MemoryBuffer> file = open_file(path);
  llvm::SHA256 hash;
  hash.update(file->getBuffer());
  if (options.library) hash.update(options.library->contents);
  const bool tflite = is_tflite(path, file->getBuffer());
  require(tflite || options.signature.empty(), path, ": --signature applies only to TFLite models");
  const bool from_nnabla = is_nnabla(path, file->getBuffer());
  require(from_nnabla || (options.network.empty() && options.parameters.empty()), path,
          ": --network and --parameters apply only to nnabla models");
  Model model;
  if (is_ir_text(file->getBuffer())) {
    Graph graph = parse_graph(file->getBuffer(), path, options.library ? options.library->extern_maker() : nullptr);
    model = naming_file(path, [&] { return bind_parsed_graph(std::move(graph), options); });
  } else if (tflite) {
    model = naming_file(path, [&] { return read_tflite(file->getBuffer(), options); });
  } else if (from_nnabla) {
    const nnabla::ModelDef decoded = decode_nnabla(path, file->getBuffer(), options, hash);
    model = naming_file(path, [&] { return read_nnabla(decoded, options); });
  } else {
    model = naming_file(path, [&] { return import_onnx(decode_file(path, std::move(file), hash), options); });
  }
  check_for_negative_sizes(model.graph);
  model.hash = llvm::toHex(hash.final(), /*LowerCase=*/true);
  return model;
}

}  // namespace

Model read_model(const std::string& path, const ReadOptions& options) {
  return read_trainable(options, [&](const ReadOptions& narrowed) { return read_any_format(path, narrowed); });
}

std::vector<NodeOutline> read_outline(const std::string& path, const ReadOptions& options) {
  std::unique_ptr<llvm::MemoryBuffer> file = open_file(path);
  const llvm::StringRef bytes = file->getBuffer();
  llvm::SHA256 unused;
  if (is_ir_text(bytes)) return {};
  if (is_tflite(path, bytes)) return outline_of(tflite::decode_model(bytes));
  if (is_nnabla(path, bytes))
    return outline_of(nnabla::make_plan(decode_nnabla(path, bytes, options, unused), options).network);
  return outline_of(decode_file(path, std::move(file), unused).graph);
}

std::string print_shape(const GivenShape& shape) {
  return join(shape, "x", [](const auto& size) { return std::visit([](const auto& it) { return cat(it); }, size); });
}

OnnxOutline read_onnx_outline(const std::string& path) {
  std::unique_ptr<llvm::MemoryBuffer> file = open_file(path);
  if (is_ir_text(file->getBuffer()) || is_tflite(path, file->getBuffer()) || is_nnabla(path, file->getBuffer()))
    return {};
  llvm::SHA256 unused;
  const ModelDef model = naming_file(path, [&] { return decode_file(path, std::move(file), unused); });
  OnnxOutline outline{model.input_ports, model.output_ports};
  collect_operators(model.graph, outline.operators);
  return outline;
}

std::vector<NamedTensor> read_onnx_data(const std::string& path, const OnnxPort& port) {
  if (!port.is_container()) return {{port.name, read_onnx_tensor(path).tensor}};
  const auto file = open_any_file(path);  // An empty sequence may be an empty file.
  std::vector<NamedTensor> arrays;
  for (const Tensor& item : naming_file(path, [&] { return decode_container(file->getBuffer(), path); })) {
    arrays.push_back({port.is_sequence ? item_name(port.name, arrays.size()) : port.name, item});
  }
  return arrays;
}

NamedTensor read_onnx_tensor(const std::string& path) {
  const std::unique_ptr<llvm::MemoryBuffer> file = open_file(path);
  return naming_file(path, [&] { return decode_tensor(file->getBuffer(), path); });
}

}  // namespace ingot
