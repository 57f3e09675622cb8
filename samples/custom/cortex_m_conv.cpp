// Replaces TFLite's pointwise int8 convolutions on cores with the DSP extension, as a vendor's routine would. All other
// convolutions, and all other targets, keep the built-in.
#include <ingot/op.h>
#if defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#endif

using namespace ingot;

// The sum of (x - zero) * w over a multiple of four bytes.
static int32_t dot(const int8_t* x, const int8_t* w, Index count, int32_t zero) {
  int32_t sum = 0;
#if defined(__ARM_FEATURE_SIMD32)
  const auto offsets = static_cast<int32_t>(static_cast<uint16_t>(-zero) * 0x10001U);
  for (Index k = 0; k < count; k += 4) {
    int32_t a, b;
    __builtin_memcpy(&a, x + k, 4);
    __builtin_memcpy(&b, w + k, 4);
    sum = __smlad(__sxtab16(offsets, a), __sxtb16(b), sum);
    sum = __smlad(__sxtab16(offsets, a >> 8), __sxtb16(b >> 8), sum);
  }
#else
  for (Index k = 0; k < count; ++k) sum += (x[k] - zero) * w[k];
#endif
  return sum;
}

// Rounds twice, as TFLite does.
static int64_t rescale(int32_t sum, int32_t multiplier, int shift) {
  const int64_t high = (int64_t{sum} * (1 << (shift > 0 ? shift : 0)) * multiplier + (1 << 30)) >> 31;
  return shift >= 0 ? high : (high + (1 << (-shift - 1)) - (high < 0 ? 1 : 0)) >> -shift;
}

INGOT_OP("CONV_2D")
INGOT_TARGET("cortex-m4, cortex-m55")
INGOT_SHAPES("x[..., c], w[m, 1, 1, c]")
INGOT_WHEN("c % 4 == 0 && stride_x == 1 && stride_y == 1 && padding <= 1")
void pointwise_conv(In<int8_t> x, In<int8_t> w, In<int32_t> bias, Out<int8_t> y, Index c, Index m,
                    Table<int32_t> multipliers, Table<int8_t> shifts, int x_zero_point, int y_zero_point, int lowest,
                    int highest) {
  for (Index pixel = 0; pixel < y.size() / m; ++pixel) {
    for (Index k = 0; k < m; ++k) {
      const int32_t sum = bias[k] + dot(&x[pixel * c], &w[k * c], c, x_zero_point);
      const int64_t code = rescale(sum, multipliers[k], shifts[k]) + y_zero_point;
      y[pixel * m + k] = static_cast<int8_t>(code < lowest ? lowest : code > highest ? highest : code);
    }
  }
}
