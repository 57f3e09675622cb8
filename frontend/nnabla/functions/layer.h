// What the functions on images and the kinds of linear layer share.
#pragma once

#include "frontend/nnabla/call.h"

namespace ingot::frontend::nnabla {

/// nnabla's images have any number of batch axes, and their channels first or last. The decompositions take
/// [batch, channels, spatial axes...].
class Images {
 public:
  Images(const Array& x, int spatial_axes, bool channel_last);

  /// Takes x, or another array in its layout.
  Array plain(const Array& x) const;
  Array restore(const Array& y) const;

 private:
  int spatial_axes_;
  bool channel_last_, has_channels_;
  Shape batch_;
};

/// These take the first input as the data, and the call's attributes.
Array affine(Call& call, const Array& weights, const std::optional<Array>& bias);
Array convolution(Call& call, const Array& weights, const std::optional<Array>& bias);

/// The inputs from `first` on are the bias, gain, mean and variance. Gives the result, then the statistics it used.
Arrays batch_normalization(Call& call, const Array& x, int axis, int first);

}  // namespace ingot::frontend::nnabla
