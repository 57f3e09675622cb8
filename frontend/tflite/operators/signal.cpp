// TFLite Micro's custom operators that turn audio into features.
#include <cmath>

#include "frontend/ops/fourier.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/tables.h"
#include "frontend/tflite/custom_options.h"
#include "frontend/tflite/fixed_point.h"
#include "frontend/tflite/integer_fourier.h"
#include "frontend/tflite/operator_table.h"
#include "ir/limits.h"

namespace ingot::frontend::tflite {
namespace {

using enum DType;
constexpr Interval kShifts = {0, 31}, kWords = {0, INT32_MAX};

double option(const Call& call, const char* name, Interval range) {
  return static_cast<double>(CustomOptions(call.op).integer(name, range));
}

Array vector_of(const Call& call, size_t k, DType dtype) {
  require(call[k].dtype() == dtype && call[k].rank() == 1, "tensor '", call.input(k).name, "' is ", *call[k].value(),
          ", but must be a vector of ", dtype);
  return call[k];
}

Results window(const Call& call) {
  const Array weights = vector_of(call, 1, I16).cast(I32), x = reshape_inferring(call[0], {-1, weights.size(0)});
  return clip((x.cast(I32) * weights) >> option(call, "shift", kShifts), INT16_MIN, INT16_MAX)
      .cast(I16)
      .reshape(call[0].shape());
}

/// Shifts left as far as the largest sample allows, and also gives how far that is.
Results fft_auto_scale(const Call& call) {
  const Array x = vector_of(call, 0, I16).cast(I32),
              largest = x.map(ScalarOp::Abs).reduce(ScalarOp::Max, {0}, /*keep_axes=*/false);
  const Array bits = where(equal(largest, 0), 0, maximum(15 - bit_length(largest), 0));
  return Arrays{(x << bits).cast(I16), bits};
}

/// Real and imaginary parts alternate along the last axis.
Results real_fourier(const Call& call, bool inverse) {
  const int64_t length = CustomOptions(call.op).integer("fft_length", {2, 1 << 20});
  const Array x = reshape_inferring(call[0], {-1, call[0].size(-1)});
  require(length % 2 == 0 && (inverse ? x.size(1) == length + 2 : at_most(x.size(1), length)), "a transform of length ",
          length, " does not fit ", *call[0].value());
  const Array input = inverse ? x.reshape({x.size(0), length / 2 + 1, 2}) : pad(x, {0, 0}, {0, length - x.size(1)});
  const Array y = !is_float(x.dtype()) ? (inverse ? integer_signal : integer_spectrum)(input)
                                       : fourier_transform(inverse ? input : input.unsqueeze(2),
                                                           {1, length, inverse, /*one_sided=*/true});
  return y.reshape(replaced(call[0].shape(), -1, inverse ? length : length + 2));
}

/// Bins outside the range are zero.
Results energy(const Call& call) {
  const Array parts = reshape_inferring(vector_of(call, 0, I16), {-1, 2}).cast(I32);
  const IndexExpr bins = call.output().shape.size() == 1 ? call.output().shape[0] : parts.size(0);
  const CustomOptions options(call.op);
  const int64_t end = options.integer("end_index", {0, min(bins, parts.size(0)).constant()}),
                start = options.integer("start_index", {0, end});
  const Array real = parts.pick(1, 0), imaginary = parts.pick(1, 1);
  return pad((real * real + imaginary * imaginary).cast(U32).slice(0, start, end - start), {start}, {bins - end});
}

/// Channel k rises over band k, by the band's `unweights`, and falls over the next, by its `weights`.
Results filter_bank(const Call& call) {
  const Array x = vector_of(call, 0, U32);
  const std::array<Ints, 2> weights = {call.ints(2), call.ints(1)};
  const Ints first_bins = call.ints(3), first_weights = call.ints(4), widths = call.ints(5);
  const auto bands = static_cast<int64_t>(std::min({first_bins.size(), first_weights.size(), widths.size()}));
  const int64_t channels = CustomOptions(call.op).integer("num_channels", {1, bands - 1});
  std::vector<std::map<int64_t, int64_t>> filters(channels);
  size_t longest = 1;
  for (int64_t channel = 0; channel < channels; ++channel) {
    for (const int64_t side : {0, 1}) {
      const int64_t band = channel + side, start = first_weights[band];
      require(start >= 0 && start + widths[band] <= std::ssize(weights[side]), "band ", band,
              " lies outside the weights");
      Budget::spend(Budget::FoldingSteps, std::max<int64_t>(widths[band], 0));
      for (int64_t k = 0; k < widths[band]; ++k) {
        if (weights[side][start + k] != 0) filters[channel][first_bins[band] + k] += weights[side][start + k];
      }
    }
    longest = std::max(longest, filters[channel].size());
  }
  Budget::spend(Budget::FoldingSteps, channels * static_cast<int64_t>(longest));
  Ints bins, factors;
  for (const auto& filter : filters) {
    const size_t end = bins.size() + longest;
    for (const auto& [bin, factor] : filter) {
      bins.push_back(bin);
      factors.push_back(factor);
    }
    bins.resize(end);
    factors.resize(end);
  }
  const Shape shape = {channels, static_cast<int64_t>(longest)};
  const Array terms = take(x, integer_table(x, bins, I16).reshape(shape), 0).cast(U64);
  return (terms * integer_table(x, factors, I32).reshape(shape).cast(U64)).sum({1}, /*keep_axes=*/false);
}

/// To the nearest integer, a bit at a time. It does not round up to 2^16 or 2^32.
Results filter_bank_square_root(const Call& call) {
  const Array x = vector_of(call, 0, U64);
  const auto body = [&](const IndexExpr& trip, const Values& carried) {
    const Array rest = x.with(carried[0]), root = x.with(carried[1]), bit = x.like(1) << x.iota(U64, {}, 62 - 2 * trip);
    const Array trial = root + bit, fits = less_equal(trial, rest);
    return values_of({where(fits, rest - trial, rest), (root >> 1) + where(fits, bit, 0)});
  };
  const Arrays results = x.with(call.builder().loop(32, values_of({x, x.like(0).broadcast(x.shape())}), body));
  const Array root = results[1], up = less(root, results[0]) & ~equal(root, UINT16_MAX) & ~equal(root, UINT32_MAX);
  return (root + up.cast(U64)).cast(U32) >> call[1].reshape({}).cast(U32);
}

/// Gives what is above a running estimate of the noise, and that estimate. Odd channels have a smoothing of their own.
Results spectral_subtraction(const Call& call) {
  const Array x = vector_of(call, 0, U32);
  const double extra = option(call, "smoothing_bits", kShifts),
               bits = option(call, "spectral_subtraction_bits", kShifts);
  const Array even = equal(x.positions(0, I32) & 1, 0), signal = x << extra;
  const auto times = [&](const Array& level, const std::string& name) {
    const Array wide = level.cast(U64);
    return wide * where(even, wide.like(option(call, name.c_str(), kWords)),
                        option(call, ("alternate_" + name).c_str(), kWords));
  };
  const Array estimate =
      ((times(signal, "smoothing") + times(call.kept("noise", *x.value()), "one_minus_smoothing")) >> bits).cast(U32);
  const Array bounded = minimum(estimate, signal), noise = option(call, "clamping", {0, 1}) != 0 ? bounded : estimate;
  call.keep("noise", noise);
  const Array least = ((x.cast(U64) * option(call, "min_signal_remaining", kWords)) >> bits).cast(U32);
  return Arrays{maximum((signal - bounded) >> extra, least), noise};
}

/// The `bits` bits after x's leading one.
Array mantissa(const Array& x, const Array& length, int bits) {
  return ((x << (32 - length)) >> (31 - bits)).cast(I32) & ((1 << bits) - 1);
}

/// The table has the gains of 0, 1 and 2, and then a parabola for each length of the noise in bits.
Results gain_control(const Call& call) {
  const Array noise = vector_of(call, 1, U32), table = vector_of(call, 2, I16), length = bit_length(noise);
  const Array small = less(noise, 3), start = where(small, noise, length * 4 - 6).cast(I32),
              x = mantissa(noise, length, 10);
  const auto entry = [&](int k) { return take(table, start + k, 0).cast(I32); };
  const Array curve = ((((entry(2) * x) >> 5) + (entry(1) << 5)) * x + (1 << 14)) >> 15;
  const Array gain = (entry(0) + where(small, 0, curve)).cast(I16).cast(U32).cast(U64);
  const Array ratio = ((vector_of(call, 0, U32).cast(U64) * gain) >> option(call, "snr_shift", {0, 63})).cast(U32);
  return where(less(ratio, 2 << 12), (ratio * ratio) >> 20, (ratio >> 6) - 64);
}

/// The binary logarithm has 16 bits after the point: the mantissa, plus a correction from a table of 128 pieces.
Results filter_bank_log(const Call& call) {
  Ints corrections;
  for (int k = 0; k <= 128; ++k) corrections.push_back(std::lround(65536 * (std::log2(1 + k / 128.0) - k / 128.0)));
  const Array x = vector_of(call, 0, U32) << option(call, "input_correction_bits", kShifts), length = bit_length(x);
  const Array fraction = mantissa(x, length, 16), piece = fraction >> 9, table = integer_table(x, corrections, I16);
  const Array low = take(table, piece, 0).cast(I32), rise = take(table, piece + 1, 0).cast(I32) - low;
  const Array binary = ((length.cast(I32) - 1) << 16) + fraction + low + ((rise * (fraction & 511)) >> 16);
  const Array natural = mul_high(binary, std::round(65536 * std::log(2)) * 0x8000).cast(U32);
  const Array scaled = (natural * option(call, "output_scale", kWords) + 0x8000) >> 16;
  return where(less(1, x), minimum(scaled, INT16_MAX), 0).cast(I16);
}

}  // namespace

Operators signal_operators() {
  return {
      {"SignalEnergy", energy},
      {"SignalFftAutoScale", fft_auto_scale},
      {"SignalFilterBank", filter_bank},
      {"SignalFilterBankLog", filter_bank_log},
      {"SignalFilterBankSpectralSubtraction", spectral_subtraction},
      {"SignalFilterBankSquareRoot", filter_bank_square_root},
      {"SignalIrfft", [](const Call& call) { return real_fourier(call, /*inverse=*/true); }},
      {"SignalPCAN", gain_control},
      {"SignalRfft", [](const Call& call) { return real_fourier(call, /*inverse=*/false); }},
      {"SignalWindow", window},
  };
}

}  // namespace ingot::frontend::tflite
