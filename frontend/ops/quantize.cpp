#include "frontend/ops/quantize.h"

#include "frontend/ops/rearrange.h"
#include "ir/narrow.h"

namespace ingot::frontend {
namespace {

/// Exactly, but for integers so large that no 8-bit float tells them apart.
Array as_real(const Array& x) { return x.dtype() == DType::F64 ? x : x.cast(DType::F32); }

}  // namespace

Array saturate(const Array& x, DType to) { return clip(as_real(x), -largest_finite(to), largest_finite(to)).cast(to); }

Array to_power_of_two(const Array& x, PowerRounding rounding, bool saturates) {
  const DType to = DType::F8E8M0;
  Array size = (is_float(x.dtype()) ? widen(x) : x.cast(DType::F64)).map(ScalarOp::Abs);
  if (saturates) size = clip(size, 1 / largest_finite(to), largest_finite(to));
  if (rounding == PowerRounding::Nearest) return size.cast(to);
  const Array nearest = size.cast(to).cast(size.dtype());
  if (rounding == PowerRounding::Up) return where(less(nearest, size), nearest * 2, nearest).cast(to);
  return where(less(size, nearest), nearest * 0.5, nearest).cast(to);
}

Array Quantized::real() const {
  const Array count = steps().cast(DType::F32);
  return count * scale.cast(DType::F32);
}

Array Quantized::steps() const { return count_steps(values, zero_point); }

Array count_steps(const Array& values, const std::optional<Array>& zero_point) {
  const bool whole = is_integer(values.dtype()) && (!zero_point || is_integer(zero_point->dtype()));
  const Array wide = values.cast(whole ? DType::I32 : DType::F32);
  return zero_point ? wide - zero_point->cast(wide.dtype()) : wide;
}

Array store_steps(const Array& steps, const std::optional<Array>& zero_point, DType to, bool saturates) {
  Array code = is_float(to) ? steps : steps.map(ScalarOp::Round);
  if (zero_point) code = code + zero_point->cast(steps.dtype());
  return is_float(to) && saturates ? saturate(code, to) : code.cast(to);
}

Quantized quantize_dynamically(const Array& x) {
  const Ints all = axis_range(0, x.rank());
  const Array lowest = minimum(x.reduce(ScalarOp::Min, all, /*keep_axes=*/false), 0);
  const Array range = maximum(x.reduce(ScalarOp::Max, all, /*keep_axes=*/false), 0) - lowest;
  const Array scale = where(equal(range, 0), 1, range / 255);
  const Array zero_point = store_steps(-lowest / scale, std::nullopt, DType::U8);
  return {store_steps(x / scale, zero_point, DType::U8), scale, zero_point};
}

Array unpack_bits(const Array& bytes, int64_t bits, const IndexExpr& length) {
  require(bits == 2 || bits == 4 || bits == 8, "fields of ", bits, " bits are not supported, only 2, 4 and 8");
  require(bytes.dtype() == DType::U8, "packed fields are stored as u8, not ", *bytes.value());
  const int64_t per_byte = 8 / bits;
  const int last = bytes.rank() - 1;
  const IndexExpr used = ceil_div(length, per_byte);
  const Array rows = used == bytes.size(last) ? bytes : bytes.slice(last, 0, used);
  const Array spread = repeat(rows, last, per_byte, length).cast(DType::I32);
  if (per_byte == 1) return spread;
  // As a table rather than an iota, they count as weights, and fuse with the rest.
  const Array places = bytes.iota(DType::I32, {per_byte}, axes_of({per_byte})[0] * bits);
  const Array shifts = places.view({length}, {{mod(axes_of({length})[0], per_byte)}});
  return combine(ScalarOp::And, combine(ScalarOp::ShiftRight, spread, shifts), (1 << bits) - 1);
}

}  // namespace ingot::frontend
