// MediaPipe's transposed convolution with a bias. Its options are a C structure: the padding, which is 1 for SAME and 2
// for VALID, and the strides across and down.
#include <ingot/op.h>

using namespace ingot;

INGOT_OP("Convolution2DTransposeBias")
INGOT_SHAPES(
    "x[n, h, w, c], filter[m, kh, kw, c], bias[m] -> [n, "
    "options[0] == 1 ? h * options[2] : (h - 1) * options[2] + kh, "
    "options[0] == 1 ? w * options[1] : (w - 1) * options[1] + kw, m]")
float transpose_conv_bias(In<float> x, In<float> filter, In<float> bias, At<4> at, List<int32_t> options) {
  const auto [n, row, column, m] = at;
  const Index down = options[2], across = options[1];
  const auto padding = [&](Index taps, Index stride) {
    return options[0] == 1 && taps > stride ? (taps - stride) / 2 : 0;
  };
  const Index top = row + padding(filter.size(1), down), left = column + padding(filter.size(2), across);
  float sum = bias[m];
  for (Index ky = top % down; ky < filter.size(1) && ky <= top; ky += down) {
    for (Index kx = left % across; kx < filter.size(2) && kx <= left; kx += across) {
      const Index i = (top - ky) / down, j = (left - kx) / across;
      if (i >= x.size(1) || j >= x.size(2)) continue;
      for (Index c = 0; c < x.size(3); ++c) sum += x(n, i, j, c) * filter(m, ky, kx, c);
    }
  }
  return sum;
}
