// Functions of 16-bit integers, by interpolation in tables. Operands and results are held in i32.
#pragma once

#include "frontend/ops/array.h"
#include "ir/ports.h"

namespace ingot::frontend::tflite {

/// Any function, in 512 straight pieces. The result's zero point is taken to be 0.
Array interpolate(const Array& codes, Quantization from, float to_scale, const std::function<float(float)>& function);

// For these, x counts in steps of 1 / (3 * 4096), and the result in steps of 2^-15.

Array logistic_16(const Array& x);
Array tanh_16(const Array& x);
/// Codes that count in steps of 2^`power`, in those steps.
Array in_table_steps(const Array& codes, int power);
/// The nearest power of two.
int power_of(float scale);

}  // namespace ingot::frontend::tflite
