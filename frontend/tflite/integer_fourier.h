// Fourier transforms of real i16 or i32 signals, rounded as TFLite Micro's are. Each divides by the length.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend::tflite {

/// From [signals, length] to [signals, length / 2 + 1, 2].
Array integer_spectrum(const Array& x);
/// The other way.
Array integer_signal(const Array& spectrum);

}  // namespace ingot::frontend::tflite
