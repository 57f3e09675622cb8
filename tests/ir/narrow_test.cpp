// The narrow types, against LLVM's software floats.
#include "ir/narrow.h"

#include <gtest/gtest.h>
#include <llvm/ADT/APFloat.h>

#include <cmath>
#include <numeric>

#include "ir/arithmetic.h"
#include "ir/builder.h"
#include "tests/support/listed.h"

namespace ingot {
namespace {

using llvm::APFloat;

struct Format {
  DType dtype;
  const llvm::fltSemantics& semantics;
};

Ints codes_of(const Tensor& x) { return x.retyped(storage_of(x.dtype())).as_ints(); }

Tensor all_codes(DType dtype) {
  Ints codes(size_t{1} << bit_width(dtype));
  std::iota(codes.begin(), codes.end(), 0);
  return cast_elements(Tensor::of_ints(codes), storage_of(dtype)).retyped(dtype);
}

APFloat converted(APFloat x, const llvm::fltSemantics& to) {
  bool inexact = false;
  x.convert(to, APFloat::rmNearestTiesToEven, &inexact);
  return x;
}

class NarrowFloat : public testing::TestWithParam<Format> {
 protected:
  /// Each finite value, the midpoint above it, and the neighbours in T of both, with either sign.
  template <class T>
  void check_rounding_from(DType from) {
    const auto& [dtype, semantics] = GetParam();
    const Tensor values = widen_elements(all_codes(dtype));
    std::vector<T> points = {std::numeric_limits<T>::max()};
    if (dtype != DType::F4E2M1) points.push_back(std::numeric_limits<T>::infinity());
    for (int64_t code = 0; code < values.size() / 2 && std::isfinite(values.as_double(code)); ++code) {
      const double value = values.as_double(code);
      const double gap = std::abs(values.as_double(value == largest_finite(dtype) ? code - 1 : code + 1) - value);
      for (const T x : {static_cast<T>(value), static_cast<T>(value + gap / 2)}) {
        for (const T near : {x, std::nextafter(x, T{0}), std::nextafter(x, 2 * x + 1)}) {
          points.insert(points.end(), {near, -near});
        }
      }
    }
    const Tensor got = cast_elements(listed(from, points), dtype);
    const Ints codes = codes_of(got);
    for (int64_t k = 0; k < got.size(); ++k) {
      const APFloat expected = converted(APFloat(points[k]), semantics);
      ASSERT_EQ(std::isnan(got.as_double(k)), expected.isNaN()) << points[k];
      if (expected.isNaN()) continue;
      ASSERT_EQ(codes[k], expected.bitcastToAPInt().getZExtValue()) << points[k];
    }
  }
};

TEST_P(NarrowFloat, EveryCodeWidens) {
  const auto& [dtype, semantics] = GetParam();
  const Tensor values = widen_elements(all_codes(dtype));
  for (int64_t code = 0; code < values.size(); ++code) {
    const APFloat expected = converted({semantics, llvm::APInt(bit_width(dtype), code)}, APFloat::IEEEsingle());
    const APFloat got(values.elements<float>()[code]);
    ASSERT_TRUE(expected.isNaN() ? got.isNaN() : got.bitwiseIsEqual(expected)) << code;
  }
}

TEST_P(NarrowFloat, EveryTieRoundsFromFloat) { check_rounding_from<float>(DType::F32); }

TEST_P(NarrowFloat, EveryTieRoundsOnceFromDouble) { check_rounding_from<double>(DType::F64); }

TEST_P(NarrowFloat, KeepsNanIfItHasOne) {
  const DType dtype = GetParam().dtype;
  EXPECT_EQ(print_element(Tensor::scalar(dtype, std::nan(""))), dtype == DType::F4E2M1 ? "-0" : "nan");
}

INSTANTIATE_TEST_SUITE_P(All, NarrowFloat,
                         testing::Values(Format{DType::F16, APFloat::IEEEhalf()},
                                         Format{DType::BF16, APFloat::BFloat()},
                                         Format{DType::F8E4M3FN, APFloat::Float8E4M3FN()},
                                         Format{DType::F8E4M3FNUZ, APFloat::Float8E4M3FNUZ()},
                                         Format{DType::F8E5M2, APFloat::Float8E5M2()},
                                         Format{DType::F8E5M2FNUZ, APFloat::Float8E5M2FNUZ()},
                                         Format{DType::F4E2M1, APFloat::Float4E2M1FN()}),
                         [](const auto& each) { return name_of(each.param.dtype); });

TEST(Narrow, LargeIntegersRoundOnce) {
  const int64_t power = int64_t{1} << 62, tie = power + (power >> 8);
  const Tensor got = cast_elements(Tensor::of_ints({tie, tie + 1, -tie - 1, INT64_MIN}), DType::BF16);
  EXPECT_EQ(got.as_ints(), (Ints{power, power + (power >> 7), -power - (power >> 7), INT64_MIN}));
}

TEST(Narrow, PowersOfTwoRoundHalfUp) {
  const Tensor powers = widen_elements(all_codes(DType::F8E8M0));
  for (int code = 0; code < 254; ++code) {
    const double x = std::ldexp(1, code - 127);
    EXPECT_EQ(powers.as_double(code), x);
    const Tensor points = listed<double>(DType::F64, {x, std::nextafter(1.5 * x, 0), 1.5 * x});
    EXPECT_EQ(codes_of(cast_elements(points, DType::F8E8M0)), (Ints{code, code, code + 1}));
  }
  const Tensor outside = listed<double>(DType::F64, {0, 0x0.Fp-127, 0x1.1p127, HUGE_VAL, std::nan("")});
  EXPECT_EQ(codes_of(cast_elements(outside, DType::F8E8M0)), Ints(5, 255));
  EXPECT_TRUE(std::isnan(powers.as_double(255)));
}

TEST(Narrow, IntegersWrapAndFloatsSaturate) {
  const Tensor whole = Tensor::of_ints({-9, -1, 7, 8, 259});
  EXPECT_EQ(cast_elements(whole, DType::I4).as_ints(), (Ints{7, -1, 7, -8, 3}));
  EXPECT_EQ(cast_elements(whole, DType::U2).as_ints(), (Ints{3, 3, 3, 0, 3}));
  const Tensor real = cast_elements(whole, DType::F16);
  EXPECT_EQ(cast_elements(real, DType::U4).as_ints(), (Ints{0, 0, 7, 8, 15}));
  EXPECT_EQ(cast_elements(real, DType::I2).as_ints(), (Ints{-2, -1, 1, 1, 1}));
}

TEST(Narrow, ElementsAreCheckedOnTheWayIn) {
  EXPECT_EQ(parse_element(DType::F16, "0.1"), Tensor::scalar(DType::U16, 0x2E66).retyped(DType::F16));
  EXPECT_EQ(parse_element(DType::I4, "-8"), Tensor::scalar(DType::I4, -8));
  EXPECT_FALSE(parse_element(DType::I4, "8"));
  EXPECT_EQ(from_storage(Tensor::scalar(DType::U16, 0x3F80), DType::BF16), Tensor::scalar(DType::BF16, 1));
  EXPECT_THROW(from_storage(Tensor::scalar(DType::U8, 16), DType::U4), Error);
}

TEST(Narrow, TakesPartInNoArithmetic) {
  Region region;
  Builder b(region);
  const Value x = region.add_argument({DType::F16, {4}});
  EXPECT_THROW(b.add(x, x), Error);
  EXPECT_THROW(b.reduce(ScalarOp::Max, x, {0}, false), Error);
  EXPECT_THROW(b.sort(ScalarOp::Max, x, 1), Error);
  EXPECT_THROW(b.bit_cast(x, DType::F32), Error);
  EXPECT_EQ(b.select(b.scalar(DType::Bool, 1), x, x)->dtype, DType::F16);
}

}  // namespace
}  // namespace ingot
