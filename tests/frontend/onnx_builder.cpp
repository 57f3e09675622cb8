#include "tests/frontend/onnx_builder.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/LEB128.h>

#include <array>
#include <cmath>
#include <fstream>

#include "ir/evaluate.h"
#include "ir/verify.h"

namespace ingot::test {
namespace {

std::string varint(uint64_t value) {
  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  llvm::encodeULEB128(value, out);
  return bytes;
}

std::string repeated(int field, const Texts& items) {
  return join(items, "", [&](const std::string& item) { return bytes_field(field, item); });
}

std::string repeated(int field, const Ints& items) {
  return join(items, "", [&](int64_t item) { return number_field(field, item); });
}

int onnx_code(DType dtype) {
  return std::array{
      1, 11, 3, 5, 6, 7, 2, 4, 12, 13, 9, 10, 16, 17, 18, 19, 20, 24, 23, 22, 21, 26, 25}[static_cast<int>(dtype)];
}

std::string attribute(const std::string& name, int kind, const std::string& value) {
  return bytes_field(1, name) + number_field(20, kind) + value;
}

std::string show(const Tensor& x) {
  std::string text = cat(x.type());
  for (int64_t i = 0; i < x.size(); ++i) text += " " + print_element(x, i);
  return text;
}

MATCHER_P(IsClose, expected, show(expected)) {
  *result_listener << "which is " << show(arg);
  if (arg.type() != expected.type()) return false;
  for (int64_t i = 0; i < arg.size(); ++i) {
    const double got = arg.as_double(i);
    const double want = expected.as_double(i);
    if (got != want && !(std::abs(got - want) <= 1e-5) && !(std::isnan(got) && std::isnan(want))) return false;
  }
  return true;
}

}  // namespace

Tensor tensor(DType dtype, const Ints& shape, const Numbers& values) {
  std::string bytes;
  for (const double value : values) bytes += Tensor::scalar(dtype, value).bytes();
  return Tensor::from_bytes(dtype, shape, bytes);
}

Tensor counting(const Ints& shape) {
  Tensor result(DType::F32, shape);
  float next = 0;
  for (float& element : result.mutable_elements<float>()) element = ++next;
  return result;
}

testing::Matcher<Tensor> is(const Tensor& expected) { return IsClose(expected); }

std::string number_field(int field, int64_t value) { return varint(field << 3) + varint(value); }

std::string bytes_field(int field, const std::string& bytes) {
  return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

std::string tensor_header(const std::string& name, DType dtype, const Ints& shape) {
  return repeated(1, shape) + number_field(2, onnx_code(dtype)) + bytes_field(8, name);
}

std::string tensor_message(const std::string& name, const Tensor& value) {
  return tensor_header(name, value.dtype(), value.shape()) + bytes_field(9, value.bytes().str());
}

Attr::Attr(const std::string& name, int value) : message(attribute(name, 2, number_field(3, value))) {}
Attr::Attr(const std::string& name, double value)
    : message(attribute(name, 1, varint(2 << 3 | 5) + floats({value}).bytes().str())) {}
Attr::Attr(const std::string& name, const char* value) : message(attribute(name, 3, bytes_field(4, value))) {}
Attr::Attr(const std::string& name, const Ints& values) : message(attribute(name, 7, repeated(8, values))) {}
Attr::Attr(const std::string& name, const Numbers& values)
    : message(attribute(name, 6, bytes_field(7, floats(values).bytes().str()))) {}
Attr::Attr(const std::string& name, const Texts& values) : message(attribute(name, 8, repeated(9, values))) {}
Attr::Attr(const std::string& name, const Tensor& value)
    : message(attribute(name, 4, bytes_field(5, tensor_message("", value)))) {}
Attr::Attr(const std::string& name, const OnnxGraph& value)
    : message(attribute(name, 5, bytes_field(6, value.message))) {}

std::string node_message(const std::string& op, const Texts& inputs, const Texts& outputs, const Attrs& attrs,
                         const std::string& name) {
  const auto [first, second] = llvm::StringRef(op).split(':');
  std::string message = repeated(1, inputs) + repeated(2, outputs) + bytes_field(3, name);
  message += second.empty() ? bytes_field(4, op) : bytes_field(4, second.str()) + bytes_field(7, first.str());
  for (const Attr& attr : attrs) message += bytes_field(5, attr.message);
  return message;
}

OnnxGraph& OnnxGraph::input(const std::string& name, const Texts& sizes, DType dtype) {
  std::string shape;
  for (const std::string& size : sizes) {
    int64_t value = 0;
    shape +=
        bytes_field(1, llvm::StringRef(size).getAsInteger(10, value) ? bytes_field(2, size) : number_field(1, value));
  }
  const std::string type = bytes_field(1, number_field(1, onnx_code(dtype)) + bytes_field(2, shape));
  return field(11, bytes_field(1, name) + bytes_field(2, type));
}

OnnxGraph& OnnxGraph::inputs(const Texts& names) {
  for (const std::string& name : names) field(11, bytes_field(1, name));
  return *this;
}

OnnxGraph& OnnxGraph::outputs(const Texts& names) {
  for (const std::string& name : names) field(12, bytes_field(1, name));
  return *this;
}

OnnxGraph& OnnxGraph::field(int number, const std::string& bytes) {
  message += bytes_field(number, bytes);
  return *this;
}

std::string OnnxGraph::model(int opset) const {
  const auto domain = [](const char* name, int version) {
    return bytes_field(8, bytes_field(1, name) + number_field(2, version));
  };
  return number_field(1, 10) + bytes_field(7, message) + domain("com.microsoft", 1) + domain("ai.onnx.ml", 5) +
         domain("ai.onnx.preview.training", 1) + domain("", opset);
}

Folder::Folder() { require(!llvm::sys::fs::createUniqueDirectory("ingot-test", root_), "no temporary folder"); }

Folder::~Folder() { EXPECT_FALSE(llvm::sys::fs::remove_directories(root_)); }

std::string Folder::path(const std::string& name) const { return cat(root_, "/", name); }

std::string Folder::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

Model read(const std::string& bytes, const ReadOptions& options) {
  if (const char* seeds = std::getenv("INGOT_FUZZ_SEEDS"))
    std::ofstream(cat(seeds, "/", std::hash<std::string>()(bytes), ".onnx"), std::ios::binary) << bytes;
  Model model = read_model(Folder().write("model.onnx", bytes), options);
  verify(model.graph);
  return model;
}

ReadOptions with_examples(const Tensors& arrays) {
  std::vector<NamedTensor> examples;
  for (const Tensor& array : arrays) examples.push_back({cat("arr_", examples.size()), array});
  return {.examples = examples};
}

Tensors run(const std::string& bytes, const Tensors& inputs) {
  const Model model = read(bytes, with_examples(inputs));
  return evaluate(model.graph, model.inputs);
}

Tensors run_node(const std::string& op, int opset, const std::vector<std::optional<Tensor>>& inputs, const Attrs& attrs,
                 int outputs) {
  OnnxGraph graph;
  Texts input_names;
  Tensors arrays;
  for (const std::optional<Tensor>& input : inputs) {
    input_names.push_back(input ? cat("in", input_names.size()) : "");
    if (!input) continue;
    graph.input(input_names.back(), Texts(input->shape().size(), "?"), input->dtype());
    arrays.push_back(*input);
  }
  Texts output_names;
  for (int i = 0; i < outputs; ++i) output_names.push_back(cat("out", i));
  return run(graph.node(op, input_names, output_names, attrs).outputs(output_names).model(opset), arrays);
}

Texts primitives(const Region& region) {
  Texts names;
  for (const auto& node : region.nodes) {
    if (node->op != Op::Const) names.push_back(node->op == Op::Map ? info(node->scalar).name : name_of(node->op));
  }
  return names;
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace ingot::test
