// The generator is SplitMix64 (Steele, Lea and Flood, 2014), whose n-th number can be computed directly.
#include "frontend/ops/random.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "frontend/ops/indexing.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/tables.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

Array word(const Array& x, uint64_t bits) {
  return integer_table(x, {std::bit_cast<int64_t>(bits)}, DType::U64).reshape({});
}

Array mixed(Array x) {
  const auto fold = [&](int shift) { return combine(Xor, x, combine(ShiftRight, x, shift)); };
  x = fold(30) * word(x, 0xBF58476D1CE4E5B9);
  x = fold(27) * word(x, 0x94D049BB133111EB);
  return fold(31);
}

Array number_at(const Array& key, const Shape& shape, const IndexExpr& position) {
  const Array steps = key.iota(DType::I64, shape, position).cast(DType::U64) + 1;
  return mixed(key + steps * word(key, 0x9E3779B97F4A7C15));
}

}  // namespace

Array derive_key(const Array& key, const IndexExpr& salt) { return number_at(mixed(key), {}, salt); }

Array random_uniform(const Array& key, DType dtype, const Shape& shape) {
  const int digits = dtype == DType::F64 ? 53 : 24;
  const Array bits = combine(ShiftRight, number_at(key, shape, flatten(axes_of(shape), shape)), 64 - digits);
  return bits.cast(DType::I64).cast(dtype) * std::ldexp(1, -digits);
}

Array random_normal(const Array& key, DType dtype, const Shape& shape) {
  // Box and Muller's transform.
  const Array radius = ((1 - random_uniform(derive_key(key, 0), dtype, shape)).map(Log) * -2).map(Sqrt);
  return radius * (random_uniform(derive_key(key, 1), dtype, shape) * (2 * std::numbers::pi)).map(Cos);
}

Array random_categories(const Array& key, const Array& logits, int64_t samples) {
  const Array weights = (logits - logits.reduce(Max, {1})).map(Exp).cast(DType::F64);
  const Array ends = cumulate(Add, weights, 1, false, false);
  const Array total = ends.slice(1, ends.size(1) - 1, 1);
  const Array points = random_uniform(key, DType::F64, {logits.size(0), samples}) * total;
  return last_at_most(pad(ends, {0, 1}, {0, 0}).slice(1, 0, ends.size(1)), points);
}

}  // namespace ingot::frontend
