// The way into and out of fixed point, which most operators share.
#pragma once

#include "frontend/tflite/call.h"
#include "frontend/tflite/fixed_point.h"

namespace ingot::frontend::tflite {

/// What a layer applies to its result. They are numbered as in the file.
enum class Fused : uint8_t { None, Relu, ReluToOne, Relu6, Tanh, SignBit };
Fused fused(int number);
/// Of plain numbers.
Array activate(const Array& x, Fused activation);

/// The codes less their zero point.
Array steps_of(const Array& codes, const TensorDef& tensor, DType wide = DType::I32);
inline Array steps_of(const Call& call, size_t k) { return steps_of(call[k], call.input(k)); }
inline double scale_of(const TensorDef& tensor) { return tensor.quantization().scale; }
/// The scales need not be valid.
inline bool have_same_scales(const TensorDef& a, const TensorDef& b) {
  return a.scales == b.scales && a.zero_points == b.zero_points;
}
/// The codes that the activation lets through.
Interval code_range(const TensorDef& tensor, Fused activation);
Array clamp_to(const Array& x, Interval range);
/// Adds the zero point, clamps, and narrows to the tensor's type.
Array store_codes(const Array& steps, const TensorDef& tensor, Fused activation = Fused::None);

/// Rounds a real number of steps, ties away from zero, and stores it.
Array store_real(const Array& steps, const TensorDef& tensor);
/// Stores the sum of steps of ADD_N or CUMSUM.
Array store_running_sum(const Call& call, const Array& sum);
/// For kernels that give their results at one scale, whatever the file says.
void require_output(const Call& call, double scale, int64_t zero_point);
/// Throws if the first input is quantized.
void require_plain(const Call& call);

/// An elementwise function of x. If x has 8 bits, it is worked out for all 256 values now, and looked up later.
Array tabulate(const Array& x, const std::function<Array(const Array&)>& function);
/// Works out a constant without leaving its steps in the graph.
Tensor precompute(const Tensor& x, const std::function<Array(const Array&)>& function);

}  // namespace ingot::frontend::tflite
