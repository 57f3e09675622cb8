#include "frontend/onnx/decode.h"

#include <google/protobuf/io/coded_stream.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Path.h>

#include <cstring>

#include "frontend/open_file.h"
#include "ir/limits.h"
#include "onnx.pb.h"

namespace ingot::frontend {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

enum AttributeKind : uint8_t {
  kReal = 1,
  kInteger = 2,
  kText = 3,
  kTensor = 4,
  kGraph = 5,
  kReals = 6,
  kIntegers = 7,
  kTexts = 8,
  kSparseTensor = 11
};

constexpr int kStringType = 8;

bool parse(google::protobuf::MessageLite& message, llvm::StringRef bytes) {
  require(std::ssize(bytes) < kMaxMessageBytes,
          "an ONNX file holds at most 2 GiB; larger weights belong in external data");
  google::protobuf::io::CodedInputStream stream(bytes.bytes_begin(), static_cast<int>(bytes.size()));
  // A subgraph is three messages deep. With room to spare, it is the importer that meets the limit and names it.
  stream.SetRecursionLimit(4 * kMaxNesting);
  return message.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

template <class To, class Field>
To copy_of(const Field& field) {
  return To(field.begin(), field.end());
}

std::string domain_of(const std::string& name) { return name == "ai.onnx" ? "" : name; }

Opsets opsets_of(const google::protobuf::RepeatedPtrField<proto::Opset>& opsets) {
  Opsets versions;
  for (const proto::Opset& opset : opsets) versions[domain_of(opset.domain())] = opset.version();
  return versions;
}

uint64_t count_elements(const Ints& shape) {
  uint64_t count = 1;
  for (const int64_t size : shape) {
    require(size >= 0, "it has the negative size ", size);
    count = llvm::SaturatingMultiply<uint64_t>(count, size);
  }
  require(count <= kMaxElements, "its shape [", join(shape), "] is too large");
  return count;
}

template <class Field>
Tensor from_numbers(DType dtype, const Ints& shape, const Field& numbers) {
  require(std::cmp_equal(numbers.size(), count_elements(shape)), "it holds ", numbers.size(),
          " elements, but its shape is [", join(shape), "]");
  Tensor tensor(dtype, shape);
  dispatch(dtype, [&]<class T>(T) {
    llvm::transform(numbers, tensor.mutable_elements<T>().begin(), [](auto number) { return static_cast<T>(number); });
  });
  return tensor;
}

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every type is part of the model.
const proto::Type& inside_optional(const proto::Type& type) { return type.has_maybe() ? type.maybe().content() : type; }

/// The type itself, or that of what a sequence or optional holds.
const proto::Type& item_type(const proto::Type& type) {
  const proto::Type& inner = inside_optional(type);
  return inner.has_sequence() ? inner.sequence().content() : inner;
}

OnnxPort port_of(const proto::Port& port) {
  const proto::Type& item = item_type(port.type());
  return {port.name(), inside_optional(port.type()).has_sequence() && item.has_tensor(), port.type().has_maybe(),
          item.tensor().element_type() == kStringType};
}

/// Types of fewer than 8 bits are stored several to a byte, the first in the low bits.
uint64_t stored_bytes(DType dtype, const Ints& shape) {
  return llvm::divideCeil(count_elements(shape) * bit_width(dtype), 8);
}

template <class Bytes>
Tensor from_packed(DType dtype, const Ints& shape, const Bytes& bytes) {
  require(std::cmp_equal(bytes.size(), stored_bytes(dtype, shape)), "it holds ", bytes.size(), " bytes, but needs ",
          stored_bytes(dtype, shape));
  const int bits = bit_width(dtype), sign = storage_of(dtype) == DType::I8 ? 1 << (bits - 1) : 0;
  Tensor tensor(dtype, shape);
  int64_t place = 0;
  for (int8_t& element : tensor.mutable_elements<int8_t>()) {
    const int field = bytes.begin()[place / 8] >> place % 8 & ((1 << bits) - 1);
    element = static_cast<int8_t>((field ^ sign) - sign);
    place += bits;
  }
  return tensor;
}

/// 0, 1, ... in the shape of a tensor of strings.
Tensor string_positions(const proto::Tensor& message) {
  return from_numbers(DType::I64, copy_of<Ints>(message.sizes()), llvm::to_vector(llvm::seq(message.texts_size())));
}

/// Follows links before it compares, so that none leads out of the folder.
std::string locate_external(llvm::StringRef model_path, llvm::StringRef location) {
  const std::string outside = cat("its external data '", location, "' is outside the model's folder");
  llvm::SmallString<256> relative(location);
  path::remove_dots(relative, /*remove_dot_dot=*/true);
  require(!relative.empty(), "its external data has no location");
  require(!path::is_absolute(relative) && *path::begin(relative) != "..", outside);

  llvm::SmallString<256> model(model_path), root, file, linked;
  if (!fs::make_absolute(model)) path::remove_filename(model);
  const bool found =
      !fs::real_path(model, root) && !fs::real_path(root + "/" + relative, file) && !fs::real_path(model_path, linked);
  require(found, "its external data '", location, "' is missing; it belongs beside the model");
  if (!root.ends_with("/")) root += "/";
  // Download caches keep both files side by side elsewhere, and link to them.
  require(file.starts_with(root) || path::parent_path(file) == path::parent_path(linked), outside);
  require(fs::is_regular_file(file), "its external data '", location, "' is not a file");
  return file.str().str();
}

/// Takes the elements out of the messages as it goes, so that the weights are never all held twice.
class Decoder {
 public:
  Decoder(llvm::StringRef model_path, llvm::SHA256& hash) : model_path_(model_path), hash_(&hash) {}

  ModelDef model(proto::Model& message) {
    ModelDef model;
    model.opsets = opsets_of(message.opsets());
    model.graph = graph(*message.mutable_graph());
    const Names inputs(model.graph.inputs.begin(), model.graph.inputs.end());
    for (const proto::Port& port : message.graph().inputs()) {
      if (inputs.contains(port.name())) {
        model.input_ports.push_back(port_of(port));
        deferring("input", port.name(), [&] { model.inputs.push_back(declared_input(port)); });
      }
    }
    for (const proto::Port& port : message.graph().outputs()) model.output_ports.push_back(port_of(port));
    for (const proto::Port& port : message.graph().values()) note_type(port, model);
    for (const proto::Port& port : message.graph().outputs()) note_type(port, model);
    for (proto::Function& each : *message.mutable_functions()) {
      model.functions[{domain_of(each.domain()), each.name(), each.overload()}] = function(each);
    }
    model.fault = fault_;
    return model;
  }

  Tensor tensor(proto::Tensor& stored) {
    proto::Tensor message;
    message.Swap(&stored);
    const DType dtype = dtype_from_onnx(message.element_type());
    const auto shape = copy_of<Ints>(message.sizes());
    const uint64_t bytes = stored_bytes(dtype, shape);
    if (message.is_external() != 0) return from_raw(dtype, shape, external_data(message, bytes)->getBuffer());
    if (message.has_raw()) {
      require(message.raw().size() == bytes, "it holds ", message.raw().size(), " bytes, but needs ", bytes);
      return from_raw(dtype, shape, message.raw());
    }
    if (bit_width(dtype) < 8) return from_packed(dtype, shape, message.narrow_integers());
    switch (dtype) {
      case DType::F32: return from_numbers(dtype, shape, message.floats());
      case DType::F64: return from_numbers(dtype, shape, message.doubles());
      case DType::I64: return from_numbers(dtype, shape, message.integers());
      case DType::U32:
      case DType::U64: return from_numbers(dtype, shape, message.unsigned_integers());
      default: return from_numbers(dtype, shape, message.narrow_integers());
    }
  }

 private:
  static Tensor from_raw(DType dtype, const Ints& shape, llvm::StringRef bytes) {
    if (bit_width(dtype) < 8) return from_packed(dtype, shape, bytes);
    return dtype == DType::Bool ? from_numbers(dtype, shape, bytes) : Tensor::from_bytes(dtype, shape, bytes);
  }

  static DeclaredInput declared_input(const proto::Port& port) {
    require(item_type(port.type()).has_tensor(), "it is not a tensor, nor a sequence or optional of tensors");
    const proto::Type::OfTensor& type = item_type(port.type()).tensor();
    DeclaredInput input{port.name(), dtype_from_onnx(type.element_type()), std::nullopt};
    if (!type.has_shape()) return input;
    input.shape.emplace();
    for (const proto::Type::Size& size : type.shape().sizes()) {
      const bool fixed = size.has_value() && size.value() >= 0;  // Some exporters write -1 for an open size.
      input.shape->push_back({fixed ? std::optional(size.value()) : std::nullopt, size.name()});
    }
    return input;
  }

  static void note_type(const proto::Port& port, ModelDef& model) {
    const proto::Type::OfTensor& type = port.type().tensor();
    Shape shape;
    for (const proto::Type::Size& size : type.shape().sizes()) shape.emplace_back(size.has_value() ? size.value() : -1);
    // Exporters write no axes at all for a shape that they do not know.
    if (shape.empty() || llvm::any_of(shape, [](const IndexExpr& size) { return size.constant() < 1; })) return;
    try {
      model.stated_types[port.name()] = {dtype_from_onnx(type.element_type()), shape};
    } catch (const Error&) {
      model.stated_types.erase(port.name());
    }
  }

  void deferring(const char* kind, const std::string& name, llvm::function_ref<void()> read) {
    try {
      read();
    } catch (const Error& error) {
      if (fault_.empty()) fault_ = cat(kind, " '", name, "': ", error.what());
    }
  }

  std::unique_ptr<llvm::MemoryBuffer> external_data(const proto::Tensor& message, uint64_t bytes) {
    std::map<std::string, std::string> settings = {{"offset", "0"}, {"length", cat(bytes)}};
    for (const proto::Tensor::Setting& setting : message.external()) settings[setting.key()] = setting.value();
    const std::string what = cat("its external data '", settings["location"], "'");
    uint64_t offset = 0;
    require(!llvm::StringRef(settings["offset"]).getAsInteger(10, offset), what, " has the offset ",
            settings["offset"]);
    require(settings["length"] == cat(bytes), what, " has the length ", settings["length"], ", but needs ", bytes);

    const std::string file = locate_external(model_path_, settings["location"]);
    files_read().insert(file);
    uint64_t size = 0;
    require(!fs::file_size(file, size), what, " cannot be read");
    const auto slice = [&](uint64_t start, uint64_t length) {
      auto data = llvm::MemoryBuffer::getFileSlice(file, length, start);
      if (!data) fail(what, " cannot be read: ", data.getError().message());
      return std::move(*data);
    };
    require(!is_lfs_pointer(slice(0, std::min<uint64_t>(size, 64))->getBuffer()), what,
            " is a Git LFS pointer; fetch it with `git lfs pull`");
    require(offset <= size && bytes <= size - offset, what, " is too short: it has ", size, " bytes, and ", bytes,
            " are needed from offset ", offset);
    std::unique_ptr<llvm::MemoryBuffer> data = slice(offset, bytes);
    hash_->update(data->getBuffer());
    return data;
  }

  /// The indices are either row-major positions or rows of coordinates.
  Tensor dense(proto::SparseTensor& message) {
    const Tensor values = tensor(*message.mutable_values());
    const Tensor indices = tensor(*message.mutable_indices());
    const auto shape = copy_of<Ints>(message.sizes());
    const auto count = static_cast<int64_t>(count_elements(shape));
    const Ints extents = indices.shape().size() == 2 ? shape : Ints{count};
    require(indices.size() == values.size() * std::ssize(extents), "its sparse indices do not match its values");
    Tensor result(values.dtype(), shape);
    const int64_t width = size_of(values.dtype());
    for (int64_t i = 0, next = 0; i < values.size(); ++i) {
      int64_t position = 0;
      for (const int64_t extent : extents) {
        const int64_t index = indices.as_int(next++);
        require(index >= 0 && index < extent, "its sparse index ", index, " is out of range");
        position = position * extent + index;
      }
      std::memcpy(result.mutable_data() + position * width, values.data() + i * width, width);
    }
    return result;
  }

  Attribute attribute(proto::Attribute& message) {
    if (!message.parameter().empty()) return Parameter{message.parameter()};
    switch (message.kind()) {
      case kReal: return double{message.real()};
      case kInteger: return message.integer();
      case kText: return message.text();
      case kTensor: return tensor(*message.mutable_tensor());
      case kGraph: return std::make_shared<const GraphDef>(graph(*message.mutable_graph()));
      case kReals: return copy_of<Reals>(message.reals());
      case kIntegers: return copy_of<Ints>(message.integers());
      case kTexts: return copy_of<Texts>(message.texts());
      case kSparseTensor: return dense(*message.mutable_sparse_tensor());
      default: return {};
    }
  }

  AttributeMap attributes(google::protobuf::RepeatedPtrField<proto::Attribute>& messages, const std::string& owner) {
    AttributeMap all;
    for (proto::Attribute& message : messages) {
      deferring("node", owner, [&] {
        require(all.emplace(message.name(), attribute(message)).second, "it has two attributes '", message.name(), "'");
      });
    }
    return all;
  }

  void add_nodes(GraphDef& graph, google::protobuf::RepeatedPtrField<proto::Node>& messages) {
    for (proto::Node& message : messages) {
      NodeDef node{message.name(),     domain_of(message.domain()),      message.op_type(),
                   message.overload(), copy_of<Texts>(message.inputs()), copy_of<Texts>(message.outputs())};
      if (node.name.empty()) {
        const auto output = llvm::find_if(node.outputs, [](const std::string& name) { return !name.empty(); });
        node.name = cat(node.op_type, "_", output == node.outputs.end() ? "" : *output);
      }
      node.attributes = attributes(*message.mutable_attributes(), node.name);
      graph.nodes.push_back(std::move(node));
    }
    sort_nodes(graph);
  }

  GraphDef graph(proto::Graph& message) {
    GraphDef graph;
    Names weights;
    const auto add_weight = [&](const std::string& name, llvm::function_ref<Tensor()> read) {
      const std::string& kept = *weights.insert(name).first;  // Reading takes the message's own copy away.
      deferring("tensor", kept, [&] { graph.weights.push_back({kept, read()}); });
    };
    for (proto::Tensor& weight : *message.mutable_weights()) {
      const bool strings = weight.element_type() == kStringType;
      if (strings) graph.strings[weight.name()] = copy_of<Texts>(weight.texts());
      add_weight(weight.name(), [&] { return strings ? string_positions(weight) : tensor(weight); });
    }
    for (proto::SparseTensor& weight : *message.mutable_sparse_weights()) {
      add_weight(weight.values().name(), [&] { return dense(weight); });
    }
    for (const proto::Port& port : message.inputs()) {
      if (!weights.contains(port.name())) graph.inputs.push_back(port.name());
    }
    for (const proto::Port& port : message.outputs()) graph.outputs.push_back(port.name());
    add_nodes(graph, *message.mutable_nodes());
    return graph;
  }

  FunctionDef function(proto::Function& message) {
    FunctionDef function{{copy_of<Texts>(message.inputs()), copy_of<Texts>(message.outputs())},
                         opsets_of(message.opsets()),
                         copy_of<Names>(message.parameters()),
                         attributes(*message.mutable_defaults(), message.name())};
    add_nodes(function.body, *message.mutable_nodes());
    return function;
  }

  llvm::StringRef model_path_;
  llvm::SHA256* hash_;
  std::string fault_;
  Budget budget_;
};

}  // namespace

ModelDef decode_model(std::unique_ptr<llvm::MemoryBuffer> file, llvm::StringRef model_path, llvm::SHA256& hash) {
  proto::Model message;
  const bool parsed = parse(message, file->getBuffer());
  file.reset();
  require(message.ir_version() > 0 || (parsed && message.has_graph()), "this is neither an ONNX model nor IR text");
  require(parsed, "the ONNX model is truncated or damaged, or nested past the limit of ", kMaxNesting, " levels");
  require(message.has_graph(), "the file has no graph; it is truncated, or not an ONNX model");
  require(!message.opsets().empty(), "the model names no opset; it is truncated or damaged");
  return Decoder(model_path, hash).model(message);
}

std::vector<Tensor> decode_container(llvm::StringRef bytes, llvm::StringRef model_path) {
  proto::Container message;
  require(parse(message, bytes), "this is not an ONNX sequence or optional, or it is truncated");
  llvm::SHA256 unused;
  std::vector<Tensor> tensors;
  for (proto::Tensor& item : *(message.has_sequence() ? *message.mutable_sequence() : message).mutable_tensors()) {
    tensors.push_back(Decoder(model_path, unused).tensor(item));
  }
  return tensors;
}

NamedTensor decode_tensor(llvm::StringRef bytes, llvm::StringRef model_path) {
  proto::Tensor message;
  require(parse(message, bytes) && message.has_element_type(), "this is not an ONNX tensor, or it is truncated");
  llvm::SHA256 unused;
  return {message.name(), Decoder(model_path, unused).tensor(message)};
}

}  // namespace ingot::frontend
