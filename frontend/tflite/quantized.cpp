#include "frontend/tflite/quantized.h"

#include <algorithm>
#include <cmath>

#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "ir/arithmetic.h"

namespace ingot::frontend::tflite {

Fused fused(int number) {
  require(number >= 0 && number <= static_cast<int>(Fused::SignBit), "there is no activation number ", number);
  return static_cast<Fused>(number);
}

Array activate(const Array& x, Fused activation) {
  switch (activation) {
    case Fused::Relu: return relu(x);
    case Fused::ReluToOne: return clip(x, -1, 1);
    case Fused::Relu6: return clip(x, 0, 6);
    case Fused::Tanh: return x.map(ScalarOp::Tanh);
    case Fused::SignBit: return less(x.with(x.builder().bit_cast(x.value(), DType::I32)), 0).cast(x.dtype());
    default: return x;
  }
}

Array steps_of(const Array& codes, const TensorDef& tensor, DType wide) {
  const int64_t zero_point = tensor.quantization().zero_point;
  return zero_point == 0 ? codes.cast(wide) : codes.cast(wide) - static_cast<double>(zero_point);
}

Interval code_range(const TensorDef& tensor, Fused activation) {
  const Interval limits = limits_of(tensor.dtype);
  const auto code = [&](float number) {
    const Quantization q = tensor.quantization();
    const double wanted = static_cast<double>(q.zero_point) + std::round(number / q.scale);
    return std::clamp(Tensor::scalar(DType::I64, wanted).as_int(), limits.lo, limits.hi);
  };
  switch (activation) {
    case Fused::None: return limits;
    case Fused::Relu: return {code(0), limits.hi};
    case Fused::ReluToOne: return {code(-1), code(1)};
    case Fused::Relu6: return {code(0), code(6)};
    default: fail("a quantized result can be clamped, but not passed through tanh or a sign bit");
  }
}

Array clamp_to(const Array& x, Interval range) {
  return clip(x, static_cast<double>(range.lo), static_cast<double>(range.hi));
}

Array store_codes(const Array& steps, const TensorDef& tensor, Fused activation) {
  const Array codes = steps + static_cast<double>(tensor.quantization().zero_point);
  return clamp_to(codes, code_range(tensor, activation)).cast(tensor.dtype);
}

Array store_real(const Array& steps, const TensorDef& tensor) {
  // With a whole half, the float just below a half would round up.
  const double half = std::nextafter(0.5F, 0.0F);
  const Array bounded = clip(steps, -0x1p30, 0x1p30);
  return store_codes((bounded + where(less(bounded, 0), bounded.like(-half), half)).cast(DType::I32), tensor);
}

// TFLite Micro starts the sum as though there were one more code of 0.
Array store_running_sum(const Call& call, const Array& sum) {
  constexpr int kMoreBits = 19;
  const Quantization in = call.input(0).quantization();
  const double factor = std::ldexp(in.scale / scale_of(call.output()), -kMoreBits);
  return store_codes(rescale((sum - static_cast<double>(in.zero_point)) << kMoreBits, factor), call.output());
}

void require_output(const Call& call, double scale, int64_t zero_point) {
  const Quantization q = call.output().quantization();
  require(std::abs(q.scale / scale - 1) < 0.01 && q.zero_point == zero_point, "its output must have the scale 1/",
          std::lround(1 / scale), " and the zero point ", zero_point);
}

void require_plain(const Call& call) {
  require(!call.is_quantized(), "it does not take quantized tensors, such as '", call.input(0).name, "'");
}

Tensor precompute(const Tensor& x, const std::function<Array(const Array&)>& function) {
  Region aside;
  Builder builder(aside);
  const std::optional<Tensor> result = Constants().value_of(function({builder, builder.constant(x)}).value());
  if (!result) fail("a table is not constant");
  return *result;
}

Array tabulate(const Array& x, const std::function<Array(const Array&)>& function) {
  if (x.dtype() != DType::I8 && x.dtype() != DType::U8) return function(x);
  const Interval limits = limits_of(x.dtype());
  const Tensor codes = cast_elements(Tensor::of_ints(axis_range(limits.lo, limits.hi + 1)), x.dtype());
  const Tensor table = precompute(codes, function);
  if (table == codes) return x;
  return take(x.with(x.builder().constant(table)), x.cast(DType::I32) + static_cast<double>(-limits.lo), 0);
}

}  // namespace ingot::frontend::tflite
