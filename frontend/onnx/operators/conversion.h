// How operators read quantized inputs. An int is the position of an input.
#pragma once

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/quantize.h"

namespace ingot::frontend {

/// An optional input of one element, with rank 0.
std::optional<Array> one_number(NodeContext& node, int position);
/// One float.
Array scale_input(NodeContext& node, int position);

enum class Side : uint8_t { Left, Right };
/// A scale or zero point in a matrix product: one in all, or one per row on the left or per column on the right.
std::optional<Array> matrix_parameter(NodeContext& node, int position, Side side);
Quantized quantized_matrix(NodeContext& node, Side side, int values, int scale, int zero_point);

/// Integer sums as the real numbers that they stand for.
Array rescale(const Array& sums, const Array& scale);
/// The same, quantized to the scale at `position` and the zero point after it.
Array requantize(NodeContext& node, const Array& sums, const Array& scale, int position);

}  // namespace ingot::frontend
