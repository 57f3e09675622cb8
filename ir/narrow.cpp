#include "ir/narrow.h"

#include <algorithm>

#include "runtime-min/narrow.h"

namespace ingot {
namespace {

/// Functions rather than types, so that no loop is instantiated per format.
struct Codec {
  float (*widen)(uint32_t code);
  uint32_t (*narrow)(float x);
  uint32_t largest;
};

template <class Format>
Codec codec(uint32_t largest = Format::kLargest) {
  return {[](uint32_t code) { return rt::widen<Format>(code); }, [](float x) { return rt::narrow<Format>(x); },
          largest};
}

Codec codec_of(DType dtype) {
  switch (dtype) {
    case DType::F16: return codec<rt::Float16>();
    case DType::BF16: return codec<rt::BFloat16>();
    case DType::F8E4M3FN: return codec<rt::Float8E4M3FN>();
    case DType::F8E4M3FNUZ: return codec<rt::Float8E4M3FNUZ>();
    case DType::F8E5M2: return codec<rt::Float8E5M2>();
    case DType::F8E5M2FNUZ: return codec<rt::Float8E5M2FNUZ>();
    case DType::F8E8M0: return codec<rt::Float8E8M0>(0xFE);
    case DType::F4E2M1: return codec<rt::Float4E2M1>();
    default: fail(dtype, " is not a narrow float");
  }
}

template <class From>
int to_small_integer(From x, DType to) {
  switch (to) {
    case DType::I4: return rt::cast_to_bits<int8_t, 4>(x);
    case DType::U4: return rt::cast_to_bits<uint8_t, 4>(x);
    case DType::I2: return rt::cast_to_bits<int8_t, 2>(x);
    default: return rt::cast_to_bits<uint8_t, 2>(x);
  }
}

}  // namespace

float narrow_element(const Tensor& x, int64_t position) {
  if (!is_float(x.dtype())) return x.elements<int8_t>()[position];
  const bool two_bytes = size_of(x.dtype()) == 2;
  return codec_of(x.dtype()).widen(two_bytes ? x.elements<uint16_t>()[position] : x.elements<uint8_t>()[position]);
}

Tensor widen_elements(const Tensor& x) {
  if (!is_narrow(x.dtype()) || !is_float(x.dtype())) return x.retyped(widened(x.dtype()));
  Tensor out(DType::F32, x.shape());
  const auto fill = [&](auto codes) {
    std::ranges::transform(codes, out.mutable_elements<float>().begin(), codec_of(x.dtype()).widen);
  };
  size_of(x.dtype()) == 2 ? fill(x.elements<uint16_t>()) : fill(x.elements<uint8_t>());
  return out;
}

Tensor narrow_elements(const Tensor& x, DType to) {
  Tensor out(to, x.shape());
  const auto encode = is_float(to) ? codec_of(to).narrow : nullptr;
  const int64_t width = size_of(to);
  char* next = out.mutable_data();
  dispatch(x.dtype(), [&]<class T>(T) {
    for (const T element : x.elements<T>()) {
      const uint32_t code = encode ? encode(rt::round_odd(element)) : to_small_integer(element, to);
      next = std::copy_n(reinterpret_cast<const char*>(&code), width, next);
    }
  });
  return out;
}

double largest_finite(DType dtype) { return codec_of(dtype).widen(codec_of(dtype).largest); }

}  // namespace ingot
