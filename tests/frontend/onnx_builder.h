// Writes small ONNX files for tests. It encodes the wire format itself, so it does not share the reader's schema.
#pragma once

#include <gmock/gmock.h>
#include <llvm/ADT/SmallString.h>

#include <limits>

#include "frontend/read_model.h"

namespace ingot::test {

using Texts = std::vector<std::string>;
using Numbers = std::vector<double>;
using Tensors = std::vector<Tensor>;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

Tensor tensor(DType dtype, const Ints& shape, const Numbers& values);
inline Tensor floats(const Ints& shape, const Numbers& values) { return tensor(DType::F32, shape, values); }
inline Tensor floats(const Numbers& values) { return floats({std::ssize(values)}, values); }
inline Tensor ints(const Ints& shape, const Numbers& values) { return tensor(DType::I64, shape, values); }
inline Tensor ints(const Ints& values) { return Tensor::of_ints(values); }
inline Tensor integer(int64_t value) { return ints({value}).reshaped({}); }
inline Tensor boolean(bool value) { return Tensor::scalar(DType::Bool, value ? 1 : 0); }
/// Floats 1, 2, 3, ...
Tensor counting(const Ints& shape);

/// Matches a tensor of the same type, whose elements are within 1e-5.
testing::Matcher<Tensor> is(const Tensor& expected);

std::string number_field(int field, int64_t value);
std::string bytes_field(int field, const std::string& bytes);
/// A TensorProto, but for its elements.
std::string tensor_header(const std::string& name, DType dtype, const Ints& shape);
std::string tensor_message(const std::string& name, const Tensor& value);

class OnnxGraph;

struct Attr {
  Attr(const std::string& name, int value);
  Attr(const std::string& name, double value);
  Attr(const std::string& name, const char* value);
  Attr(const std::string& name, const Ints& values);
  Attr(const std::string& name, const Numbers& values);
  Attr(const std::string& name, const Texts& values);
  Attr(const std::string& name, const Tensor& value);
  Attr(const std::string& name, const OnnxGraph& value);
  std::string message;
};
using Attrs = std::vector<Attr>;

/// The operator may be `domain:name`.
std::string node_message(const std::string& op, const Texts& inputs, const Texts& outputs, const Attrs& attrs = {},
                         const std::string& name = "");

class OnnxGraph {
 public:
  /// A size is a number or a name.
  OnnxGraph& input(const std::string& name, const Texts& sizes, DType dtype = DType::F32);
  /// For a subgraph, whose inputs need no types.
  OnnxGraph& inputs(const Texts& names);
  OnnxGraph& weight(const std::string& name, const Tensor& value) { return field(5, tensor_message(name, value)); }
  OnnxGraph& node(const std::string& op, const Texts& inputs, const Texts& outputs, const Attrs& attrs = {},
                  const std::string& name = "") {
    return field(1, node_message(op, inputs, outputs, attrs, name));
  }
  OnnxGraph& outputs(const Texts& names);
  OnnxGraph& field(int number, const std::string& bytes);
  std::string model(int opset = 18) const;

  std::string message;
};

/// A temporary folder.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  ~Folder();
  std::string path(const std::string& name) const;
  /// Gives the file's path.
  std::string write(const std::string& name, const std::string& bytes) const;

 private:
  llvm::SmallString<128> root_;
};

/// The graph is verified.
Model read(const std::string& bytes, const ReadOptions& options = {});
/// With the arrays as examples, by position.
ReadOptions with_examples(const Tensors& arrays);
Tensors run(const std::string& bytes, const Tensors& inputs);
/// Runs a model of one node. An absent input is left out.
Tensors run_node(const std::string& op, int opset, const std::vector<std::optional<Tensor>>& inputs, const Attrs& attrs,
                 int outputs);
inline Tensor run_node(const std::string& op, int opset, const std::vector<std::optional<Tensor>>& inputs,
                       const Attrs& attrs = {}) {
  return run_node(op, opset, inputs, attrs, 1)[0];
}
/// Leaves out constants.
Texts primitives(const Region& region);
/// The message of the Error that is thrown.
std::string refusal(const std::function<void()>& action);

}  // namespace ingot::test

/// Expects an Error whose message has `text` in it.
#define EXPECT_REFUSED(statement, text) \
  EXPECT_THAT(::ingot::test::refusal([&] { statement; }), ::testing::HasSubstr(text))
