#include "frontend/tflite/int16_tables.h"

#include <algorithm>
#include <cmath>

#include "frontend/ops/indexing.h"
#include "frontend/ops/tables.h"
#include "frontend/tflite/fixed_point.h"

namespace ingot::frontend::tflite {
namespace {

constexpr int kPieces = 512, kLastLogistic = 255;

/// In steps of 2^-16, at multiples of 1 / 24. Each is moved by half of what its straight piece misses in the middle.
Ints logistic_samples() {
  const auto curve = [](double k) { return 65536 / (1 + std::exp(-k / 24)); };
  Ints samples;
  for (int k = 0; k < kLastLogistic; ++k)
    samples.push_back(std::lround(curve(k) + (curve(k + 0.5) - (curve(k) + curve(k + 1)) / 2) / 2));
  samples.push_back(0xFFFF);
  return samples;
}

/// Each piece's rise above its 16-bit start, so that one look-up finds both.
Ints logistic_pieces() {
  const Ints samples = logistic_samples();
  Ints pieces;
  for (int k = 0; k < kLastLogistic; ++k) pieces.push_back((samples[k + 1] - samples[k]) * 65536 + samples[k]);
  return pieces;
}

/// The logistic function of |x|, with `bits` more bits than the table, or `beyond` past its end.
Array logistic_of_magnitude(const Array& x, int bits, double beyond) {
  const Array size = x.map(ScalarOp::Abs), position = size >> bits;
  const Array piece = take(integer_table(x, logistic_pieces(), DType::I32), clip(position, 0, kLastLogistic - 1), 0);
  const Array start = piece & 0xFFFF, rise = piece >> 16;
  return where(less(position, kLastLogistic), (start << bits) + (size & ((1 << bits) - 1)) * rise, beyond);
}

}  // namespace

// TFLite fills the table in floats, and so must this.
Array interpolate(const Array& codes, Quantization from, float to_scale, const std::function<float(float)>& function) {
  const float first = from.scale * static_cast<float>(INT16_MIN - from.zero_point);
  const float last = from.scale * static_cast<float>(INT16_MAX - from.zero_point);
  const float step = (last - first) / kPieces, gain = 65536 / (to_scale * INT16_MAX - to_scale * INT16_MIN);
  std::vector<double> samples;
  for (int k = 0; k < kPieces; ++k) {
    const float at = first + static_cast<float>(k) * step, here = std::round(function(at) * gain);
    const float straight = std::round((function(first + static_cast<float>(k + 1) * step) * gain + here) / 2);
    const float missed = std::round((straight - std::round(function(at + step / 2) * gain)) / 2);
    samples.push_back(std::isfinite(missed) ? here - missed : here);
  }
  samples.push_back(std::round(function(last) * gain));
  const Array table = codes.with(codes.builder().constant(tensor_of(DType::I16, samples)));
  const Array position = ((codes >> 7) + 256) & (kPieces - 1);
  const Array start = take(table, position, 0).cast(DType::I32);
  const Array rise = take(table, position + 1, 0).cast(DType::I32) - start;
  return start + ((rise * (codes & 127) + 64) >> 7);
}

Array logistic_16(const Array& x) {
  const Array upper = logistic_of_magnitude(x, 9, 0x7FFF << 10);
  return where(less(x, 0), ((1 << 25) + 511) - upper, upper + 512) >> 10;
}

// tanh(x) is 2 * logistic(2 * x) - 1.
Array tanh_16(const Array& x) {
  const Array upper = logistic_of_magnitude(x, 8, 0xFFFF << 8) - (1 << 23);
  return where(less(x, 0), 127 - upper, upper + 128) >> 8;
}

Array in_table_steps(const Array& codes, int power) {
  const int shift = power + 12;
  require(shift > -31 && shift < 15, "a 16-bit tensor has the scale 2^", power, ", which is out of range here");
  return shift >= 0 ? codes * (3 << shift) : (codes * 3 + (1 << (-shift - 1))) >> -shift;
}

int power_of(float scale) { return static_cast<int>(std::lround(std::log2(scale))); }

}  // namespace ingot::frontend::tflite
