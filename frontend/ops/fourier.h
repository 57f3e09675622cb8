// Fast Fourier transforms of any length.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

struct Fourier {
  int axis;
  int64_t length;  ///< Of the signal. The input is cut to fit, or padded with zeros.
  bool inverse = false;
  /// The signal is real, and the spectrum only its first `length / 2 + 1` bins.
  bool one_sided = false;
};

/// The last axis holds a real number, or a real and an imaginary part. The inverse divides by the length.
Array fourier_transform(const Array& x, const Fourier& how);

/// From [batch, samples, parts] to [batch, frames, length, parts].
Array frames_of(const Array& x, int64_t length, int64_t step);
/// The f64 sum of cosines with these coefficients, in x's graph. A periodic window lacks the last point of its period.
Array cosine_window(const Array& x, int64_t length, const std::vector<double>& coefficients, bool periodic);

}  // namespace ingot::frontend
