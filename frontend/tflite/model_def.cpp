#include "frontend/tflite/model_def.h"

#include <llvm/Support/MathExtras.h>

#include <cmath>

namespace ingot::frontend::tflite {

Quantization TensorDef::quantization(size_t channel) const {
  require(is_quantized(), "tensor '", name, "' is ", dtype, " without a scale, but must be quantized");
  if (scales.size() == 1) channel = 0;
  const Quantization found{scales.at(channel), zero_points.at(channel)};
  // A channel whose weights are all zero may have the scale 0.
  require(std::isfinite(found.scale) && (found.scale > 0 || (found.scale == 0 && data)), "tensor '", name,
          "' has the scale ", print_element(Tensor::scalar(DType::F32, found.scale)), ", but a scale must be positive");
  const Interval limits = limits_of(dtype);
  require(found.zero_point >= limits.lo && found.zero_point <= limits.hi, "tensor '", name, "' has the zero point ",
          found.zero_point, ", which is no value of its type, ", dtype);
  require(llvm::isInt<33>(found.zero_point), "tensor '", name, "' has a zero point of more than 32 bits");
  return found;
}

Quantization TensorDef::quantization() const {
  require(scales.size() <= 1, "tensor '", name, "' has ", scales.size(), " scales, but may have only one here");
  return quantization(0);
}

std::optional<DType> dtype_numbered(int number) {
  using enum DType;
  static const std::map<int, DType> types = {{0, F32}, {1, F16},   {2, I32},  {3, U8},   {4, I64},       {6, Bool},
                                             {7, I16}, {9, I8},    {10, F64}, {12, U64}, {15, U32},      {16, U16},
                                             {17, I4}, {18, BF16}, {19, I2},  {20, U4},  {21, F8E4M3FN}, {22, F8E5M2}};
  return types.contains(number) ? std::optional(types.at(number)) : std::nullopt;
}

}  // namespace ingot::frontend::tflite
