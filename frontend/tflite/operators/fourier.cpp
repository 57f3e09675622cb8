// The builtin transform, and the ways from its complex result back to real numbers.
#include "frontend/ops/fourier.h"

#include "frontend/tflite/operator_table.h"

namespace ingot::frontend::tflite {
namespace {

Results real_fourier_2d(const Call& call) {
  const Ints lengths = call.ints(1);
  const int rank = call[0].rank();
  const auto is_usual = [](int64_t length) { return length > 0 && length <= 1 << 20; };
  require(rank >= 2 && lengths.size() == 2 && is_usual(lengths[0]) && is_usual(lengths[1]),
          "it takes two axes, and their lengths from 1 to 2^20");
  const Array rows =
      fourier_transform(call[0].unsqueeze(rank), {.axis = rank - 1, .length = lengths[1], .one_sided = true});
  return fourier_transform(rows, {.axis = rank - 2, .length = lengths[0]});
}

Array component(const Call& call, int which) {
  require(call.input(0).is_complex, "it takes complex numbers");
  return call[0].pick(call[0].rank() - 1, which);
}

Results magnitude(const Call& call) {
  const Array real = component(call, 0), imaginary = component(call, 1);
  return (real * real + imaginary * imaginary).map(ScalarOp::Sqrt);
}

}  // namespace

Operators fourier_operators() {
  return {{"COMPLEX_ABS", magnitude},
          {"IMAG", [](const Call& call) { return component(call, 1); }},
          {"REAL", [](const Call& call) { return component(call, 0); }},
          {"RFFT2D", real_fourier_2d}};
}

}  // namespace ingot::frontend::tflite
