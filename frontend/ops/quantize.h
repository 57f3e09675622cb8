// Quantized numbers, and conversions to the narrow types that they are stored in.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// In the type that arithmetic takes.
inline Array widen(const Array& x) { return x.cast(widened(x.dtype())); }
/// To a narrow float. What is out of range, infinities included, becomes the nearest finite value.
Array saturate(const Array& x, DType to);

enum class PowerRounding : uint8_t { Up, Down, Nearest };
/// The magnitude, as an f8e8m0. What is out of range saturates or becomes NaN.
Array to_power_of_two(const Array& x, PowerRounding rounding, bool saturates);

/// The numbers (values - zero point) * scale. The zero point and scale broadcast against the values.
struct Quantized {
  Array values;
  Array scale;
  std::optional<Array> zero_point;

  /// As f32.
  Array real() const;
  Array steps() const;
};

/// values - zero point: i32 if both are integers, and otherwise f32.
Array count_steps(const Array& values, const std::optional<Array>& zero_point);
/// Rounds a real number of steps, ties to even, and adds the zero point. Integers always saturate.
Array store_steps(const Array& steps, const std::optional<Array>& zero_point, DType to, bool saturates = true);
/// To u8, with the one scale and zero point that cover all of x, and zero.
Quantized quantize_dynamically(const Array& x);
/// The first `length` fields of `bits` bits in each row of bytes, as i32. The low bits of a byte come first.
Array unpack_bits(const Array& bytes, int64_t bits, const IndexExpr& length);

}  // namespace ingot::frontend
