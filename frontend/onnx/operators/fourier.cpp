// DFT and STFT.
#include "frontend/ops/fourier.h"

#include "frontend/onnx/operator_table.h"

namespace ingot::frontend {
namespace {

int64_t fixed_length(const IndexExpr& length) {
  require(length.is_constant(), "the length of a transform must be known at compile time");
  return length.constant();
}

Array dft(NodeContext& node) {
  const Array x = node.input(0);
  int64_t axis = -2;
  if (node.opset() < 20) axis = node.integer("axis", 1);
  if (node.opset() >= 20 && node.has_input(2)) axis = node.int_input(2);
  Fourier how{resolve_axis(axis, x.rank()), 0, node.flag("inverse"), node.flag("onesided")};
  const IndexExpr& size = x.size(how.axis);
  how.length = node.has_input(1) ? node.int_input(1) : fixed_length(how.inverse && how.one_sided ? 2 * size - 2 : size);
  return fourier_transform(x, how);
}

Array stft(NodeContext& node) {
  // PyTorch leaves out the last axis of a real signal.
  const Array x = node.input(0).rank() == 2 ? node.input(0).unsqueeze(2) : node.input(0);
  const std::optional<Array> window = node.optional_input(2);
  const int64_t length = node.has_input(3) ? node.int_input(3) : fixed_length(window ? window->size(0) : x.size(1));
  Array frames = frames_of(x, length, node.int_input(1));
  if (window) {
    require_shape(*window, {length}, "the window");
    frames = frames * window->unsqueeze(1);
  }
  return fourier_transform(frames, {.axis = 2, .length = length, .one_sided = node.flag("onesided", true)});
}

}  // namespace

Operators fourier_operators() { return {{"DFT", 17, dft}, {"STFT", 17, stft}}; }

}  // namespace ingot::frontend
