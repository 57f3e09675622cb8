// Operators that only move elements.
#include "frontend/ops/rearrange.h"
#include "frontend/tflite/operator_table.h"
#include "frontend/tflite/stored_data.h"

namespace ingot::frontend::tflite {
namespace {

Results reshape(const Call& call) {
  const Array x = call[0];
  const Shape declared = to_shape(call.output().shape);
  const bool given = call.has(1) && call[1].rank() == 1;
  // TFLite Micro goes by the output's shape alone, and in some models nothing else is right.
  const bool holds = !call.importer.resized && element_count(declared) == element_count(x.shape());
  if (holds && (call.output().open_axes.empty() || !given)) return x.reshape(declared);
  return reshape_inferring(x, given ? call.sizes(1) : to_shape(listed(call.options<flat::Reshape>().shape())));
}

}  // namespace

Operators shape_operators() { return {{"RESHAPE", reshape}}; }

}  // namespace ingot::frontend::tflite
