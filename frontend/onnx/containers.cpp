#include "frontend/onnx/containers.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/readable.h"
#include "ir/suggest.h"

namespace ingot::frontend {
namespace {

constexpr int64_t kMaxItems = 4096;

bool has_example(const ReadOptions& options, const std::string& name) {
  return std::ranges::count(*options.examples, name, &NamedTensor::name) != 0;
}

/// Nothing for an optional that is absent.
std::optional<int64_t> count_items(const OnnxPort& port, const ReadOptions& options) {
  if (const auto given = options.items.find(port.name); given != options.items.end()) {
    const std::optional<int64_t> count = given->second;
    require(count || port.is_optional, "--items ", port.name, "=none: the input is not optional");
    require(!count || (port.is_sequence ? *count >= 0 && *count <= kMaxItems : *count == 1), "--items ", port.name,
            port.is_sequence ? cat(" must be at most ", kMaxItems) : " must be 1 or none");
    return count;
  }
  if (!port.is_sequence) {
    const auto is_positional = [](const NamedTensor& array) { return array.name.starts_with("arr_"); };
    const bool absent = port.is_optional && options.examples && !has_example(options, port.name) &&
                        !options.constants.contains(port.name) && llvm::none_of(*options.examples, is_positional);
    return absent ? std::nullopt : std::optional(1);
  }
  require(options.examples.has_value(), "input '", port.name, "' is a sequence; give its length with --items ",
          shell_word(port.name + "=N"));
  int64_t count = 0;
  while (has_example(options, item_name(port.name, count))) ++count;
  return count == 0 && port.is_optional ? std::nullopt : std::optional(count);
}

}  // namespace

InputLayout::InputLayout(const ModelDef& model, const ReadOptions& options) {
  for (const auto& [name, count] : options.items) {
    const auto port = std::ranges::find(model.input_ports, name, &OnnxPort::name);
    require(port != model.input_ports.end() && port->is_container(), "--items names '", name,
            "', which is no sequence or optional input",
            did_you_mean(name, model.input_ports, std::mem_fn(&OnnxPort::name)));
  }
  for (const auto& [port, declared] : llvm::zip(model.input_ports, model.inputs)) {
    const std::optional<int64_t> count = count_items(port, options);
    if (!count) {
      pattern_.emplace_back();
    } else if (port.is_sequence) {
      pattern_.emplace_back(Values(*count));
      for (int64_t k = 0; k < *count; ++k)
        tensors_.push_back({item_name(port.name, k), declared.dtype, declared.shape});
    } else {
      pattern_.emplace_back(Value{});
      tensors_.push_back(declared);
    }
  }
}

Data InputLayout::group(const Values& values) const { return refill(pattern_, values); }

void add_outputs(Graph& graph, const OnnxPort& port, const Datum& datum) {
  const Values tensors = tensors_in({datum});
  require(!tensors.empty() || port.is_container() || std::holds_alternative<Values>(datum), "output '", port.name,
          "' is missing");
  for (const auto& [position, tensor] : llvm::enumerate(tensors)) {
    graph.output_names.push_back(std::holds_alternative<Values>(datum) ? item_name(port.name, position) : port.name);
    graph.body.results.push_back(tensor);
  }
}

}  // namespace ingot::frontend
