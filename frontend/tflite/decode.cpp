// Verifies the FlatBuffer, and then all that the verifier cannot know: indices, sizes and offsets.
#include <algorithm>

#include "frontend/tflite/builtin_names.h"
#include "frontend/tflite/model_def.h"
#include "frontend/tflite/stored_data.h"
#include "ir/limits.h"
#include "tflite_generated.h"

namespace ingot::frontend::tflite {
namespace {

constexpr uint32_t kVersion = 3;
constexpr int kString = 5, kComplex64 = 8, kResource = 13, kVariant = 14;
constexpr const char* kDamaged = "the file is damaged: ";

std::string text_of(const flatbuffers::String* text) { return text ? text->str() : ""; }

/// Any number of tables may point to one list, and each gets a copy.
template <class... Lists>
void count_copies(const Lists&... lists) {
  Budget::spend(Budget::Bytes, static_cast<int64_t>(((lists.size() * sizeof lists[0]) + ...)));
}

template <class Entry>
std::vector<const Entry*> entries(const flatbuffers::Vector<flatbuffers::Offset<Entry>>* vector) {
  return listed<const Entry*>(vector);
}

void check_indices(const Ints& indices, size_t count, const char* what, int64_t least = 0) {
  for (const int64_t index : indices) {
    require(index >= least && index < static_cast<int64_t>(count), kDamaged, "it refers to ", what, " ", index, " of ",
            count);
  }
}

std::string type_complaint(int number) {
  switch (number) {
    case kString: return "it holds strings, which are not supported";
    case kResource: return "it is a resource, where a tensor is needed";
    case kVariant: return "it is a list of tensors; convert the model with fixed sizes, which removes those";
    default: return cat("its element type, number ", number, ", is not supported");
  }
}

void read_quantization(const flat::Affine& affine, TensorDef& tensor) {
  require(affine.scheme() == 0, "it is quantized by blocks or by a custom scheme, which is not supported");
  tensor.scales = listed<float>(affine.scales());
  tensor.zero_points = listed(affine.zero_points());
  const size_t count = tensor.scales.size();
  if (tensor.zero_points.size() <= 1)
    tensor.zero_points.resize(count, tensor.zero_points.empty() ? 0 : tensor.zero_points[0]);
  require(count == 0 || tensor.zero_points.size() == count, "it has ", count, " scales but ", tensor.zero_points.size(),
          " zero points");
  if (count <= 1) return;
  // Old converters gave a bias the axis of its weights.
  const int axis = tensor.scaled_axis = tensor.shape.size() == 1 ? 0 : affine.axis();
  require(axis >= 0 && axis < std::ssize(tensor.shape) && tensor.shape[axis] == std::ssize(tensor.scales), "it has ",
          count, " scales along axis ", axis, ", but the shape [", join(tensor.shape), "]");
}

Ints subgraphs_of(const flat::OperatorEntry& entry) {
  if (const auto* branch = entry.options_as_If()) return {branch->if_true(), branch->if_false()};
  if (const auto* loop = entry.options_as_While()) return {loop->condition(), loop->body()};
  if (const auto* call = entry.options_as_CallOnce()) return {call->subgraph()};
  if (const auto* composite = entry.more_options_as_Composite()) return {composite->subgraph()};
  return {};
}

/// A tensor that is listed twice takes its names in turn.
std::map<int64_t, std::string> names_by_position(Ints tensors, const std::vector<const flat::Named*>& ports) {
  std::map<int64_t, std::string> names;
  for (const flat::Named* port : ports) {
    const auto found = std::ranges::find(tensors, int64_t{port->index()});
    if (found == tensors.end()) continue;
    names[found - tensors.begin()] = text_of(port->name());
    *found = -1;
  }
  return names;
}

class Decoder {
 public:
  explicit Decoder(llvm::StringRef file)
      : file_(file),
        root_(*flat::GetFile(file.data())),
        codes_(entries(root_.codes())),
        buffers_(entries(root_.buffers())),
        subgraphs_(entries(root_.subgraphs())) {}

  ModelDef model() const {
    require(root_.version() == kVersion, "the file has version ", root_.version(), " of the TFLite format, not ",
            kVersion);
    require(!subgraphs_.empty(), "the model has no subgraphs");
    for (const flat::Named* entry : entries(root_.metadata())) {
      require(text_of(entry->name()) != "COMPRESSION_METADATA",
              "the weights are compressed in a way that only special builds of TFLite Micro read; give the model as "
              "it was before, or compress it with DECODE operators");
    }
    ModelDef model;
    for (const flat::SubgraphEntry* entry : subgraphs_) model.subgraphs.push_back(subgraph(*entry));
    for (const flat::Signature* entry : entries(root_.signatures())) model.signatures.push_back(signature(*entry));
    return model;
  }

 private:
  llvm::StringRef bytes(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset, uint64_t length) const {
    if (offset <= 1)
      return inside ? llvm::StringRef(reinterpret_cast<const char*>(inside->data()), inside->size()) : "";
    require(offset <= file_.size() && length <= file_.size() - offset, "the file is cut short: it has ", file_.size(),
            " bytes, but refers to ", length, " bytes from ", offset, " on");
    return file_.substr(offset, length);
  }

  llvm::StringRef buffer(uint32_t index) const {
    if (index == 0 && buffers_.empty()) return "";
    check_indices({index}, buffers_.size(), "buffer");
    return bytes(buffers_[index]->bytes(), buffers_[index]->offset(), buffers_[index]->length());
  }

  static void describe(const flat::TensorEntry& entry, llvm::StringRef stored, TensorDef& tensor) {
    tensor.is_complex = entry.type() == kComplex64;
    const std::optional<DType> dtype = tensor.is_complex ? DType::F32 : dtype_numbered(entry.type());
    if (!dtype) fail(type_complaint(entry.type()));
    tensor.dtype = *dtype;
    require(entry.external_buffer() == 0, "its elements are in another file, which is not supported");
    require(tensor.shape.size() < kMaxRank &&
                std::ranges::all_of(tensor.shape, [](int64_t size) { return size >= 0; }) &&
                max_elements(to_shape(tensor.shape)) <= INT32_MAX,
            "it has the impossible shape [", join(tensor.shape), "]");
    const Ints open = listed(entry.open_shape());
    for (int64_t axis = 0; axis < std::ssize(open) && open.size() == tensor.shape.size(); ++axis) {
      if (open[axis] < 0) tensor.open_axes.push_back(axis);
    }
    if (entry.affine() && is_integer(tensor.dtype)) read_quantization(*entry.affine(), tensor);
    if (tensor.is_complex) tensor.shape.push_back(2);
    if (entry.sparsity()) {
      tensor.data = sparse_tensor(tensor.dtype, tensor.shape, stored, *entry.sparsity());
    } else if (!stored.empty()) {
      tensor.data = dense_tensor(tensor.dtype, tensor.shape, stored);
    }
  }

  /// A tensor that cannot be read is an error only where it is used, after unsupported operators have been named.
  TensorDef tensor(const flat::TensorEntry& entry) const {
    TensorDef tensor{.name = text_of(entry.name()), .shape = listed(entry.shape()), .is_variable = entry.is_variable()};
    const llvm::StringRef stored = buffer(entry.buffer());
    try {
      describe(entry, stored, tensor);
    } catch (const Error& error) {
      tensor.fault = cat("tensor '", tensor.name, "': ", error.what());
    }
    count_copies(tensor.name, tensor.fault, tensor.shape, tensor.scales, tensor.zero_points);
    return tensor;
  }

  OperatorDef operation(const flat::OperatorEntry& entry, size_t tensors) const {
    check_indices({entry.code()}, codes_.size(), "operator code");
    const flat::Code& code = *codes_[entry.code()];
    OperatorDef op{.type = builtin_name(std::max<int>(code.short_number(), code.number())),
                   .inputs = listed(entry.inputs()),
                   .outputs = listed(entry.outputs()),
                   .intermediates = listed(entry.intermediates()),
                   .subgraphs = subgraphs_of(entry),
                   .entry = &entry};
    op.is_custom = op.type == "CUSTOM";
    if (op.is_custom) op.type = text_of(code.custom_name());
    op.custom_options = bytes(entry.custom_options(), entry.custom_options_offset(), entry.custom_options_size());
    check_indices(op.inputs, tensors, "tensor", -1);
    check_indices(op.outputs, tensors, "tensor");
    check_indices(op.intermediates, tensors, "tensor");
    check_indices(op.subgraphs, subgraphs_.size(), "subgraph");
    count_copies(op.type, op.inputs, op.outputs, op.intermediates);
    return op;
  }

  Subgraph subgraph(const flat::SubgraphEntry& entry) const {
    Subgraph graph{.inputs = listed(entry.inputs()), .outputs = listed(entry.outputs())};
    for (const flat::TensorEntry* each : entries(entry.tensors())) graph.tensors.push_back(tensor(*each));
    check_indices(graph.inputs, graph.tensors.size(), "tensor");
    check_indices(graph.outputs, graph.tensors.size(), "tensor");
    for (const flat::OperatorEntry* each : entries(entry.operators()))
      graph.operators.push_back(operation(*each, graph.tensors.size()));
    count_copies(graph.inputs, graph.outputs);
    return graph;
  }

  SignatureDef signature(const flat::Signature& entry) const {
    SignatureDef signature{text_of(entry.name()), entry.subgraph()};
    check_indices({signature.subgraph}, subgraphs_.size(), "subgraph");
    const flat::SubgraphEntry& graph = *subgraphs_[signature.subgraph];
    signature.input_names = names_by_position(listed(graph.inputs()), entries(entry.inputs()));
    signature.output_names = names_by_position(listed(graph.outputs()), entries(entry.outputs()));
    return signature;
  }

  llvm::StringRef file_;
  const flat::File& root_;
  std::vector<const flat::Code*> codes_;
  std::vector<const flat::Bytes*> buffers_;
  std::vector<const flat::SubgraphEntry*> subgraphs_;
};

}  // namespace

ModelDef decode_model(llvm::StringRef file) {
  // A larger file keeps its weights past the FlatBuffer.
  flatbuffers::Verifier verifier(file.bytes_begin(), std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  require(flat::VerifyFileBuffer(verifier), "this is not a whole TFLite model: the file is damaged or cut short");
  const Budget budget;
  return Decoder(file).model();
}

}  // namespace ingot::frontend::tflite
