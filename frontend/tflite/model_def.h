// A TFLite file, verified and with every index in range. It points into the file's bytes.
#pragma once

#include "ir/arithmetic.h"
#include "ir/ports.h"

namespace ingot::flat {
struct OperatorEntry;
}  // namespace ingot::flat

namespace ingot::frontend::tflite {

struct TensorDef {
  std::string name;
  DType dtype = DType::F32;
  Ints shape;
  Ints open_axes;  ///< Those whose size may be other than in `shape`.
  std::optional<Tensor> data;
  std::vector<float> scales;  ///< None, one, or one for each position along `scaled_axis`.
  Ints zero_points;           ///< As many as scales.
  int scaled_axis = 0;
  bool is_variable = false;
  bool is_complex = false;  ///< Its value has one more axis, for the real and the imaginary part.
  std::string fault;        ///< Why it cannot be used.

  bool is_quantized() const { return is_integer(dtype) && !scales.empty(); }
  /// Throws unless it has a positive scale and a zero point that its type can hold.
  Quantization quantization(size_t channel) const;
  /// Also throws if there is more than one.
  Quantization quantization() const;
};

struct OperatorDef {
  std::string type;  ///< `CONV_2D`, or the name of a custom operator.
  bool is_custom = false;
  Ints inputs, outputs, intermediates;  ///< Tensors of its subgraph. An input that is left out is -1.
  Ints subgraphs;                       ///< Those that it runs.
  const flat::OperatorEntry* entry = nullptr;
  llvm::StringRef custom_options;
};

struct Subgraph {
  std::vector<TensorDef> tensors;
  Ints inputs, outputs;
  std::vector<OperatorDef> operators;
};

struct SignatureDef {
  std::string name;
  int64_t subgraph = 0;
  std::map<int64_t, std::string> input_names, output_names;  ///< By position among the subgraph's.
};

struct ModelDef {
  std::vector<Subgraph> subgraphs;
  std::vector<SignatureDef> signatures;
};

ModelDef decode_model(llvm::StringRef file);
/// The element type that has this number in a file, if Ingot has it.
std::optional<DType> dtype_numbered(int number);

}  // namespace ingot::frontend::tflite
