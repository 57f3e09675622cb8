// Random numbers without state: each is a hash of a key and its own position.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// A key is a u64 scalar. Gives another, whose numbers are independent of those for any other `salt`.
Array derive_key(const Array& key, const IndexExpr& salt);
/// From 0 up to, but not including, 1. The type is f32 or f64.
Array random_uniform(const Array& key, DType dtype, const Shape& shape);
/// With a mean of 0 and a variance of 1.
Array random_normal(const Array& key, DType dtype, const Shape& shape);
/// For each row of logits, the i64 positions of `samples` draws with replacement.
Array random_categories(const Array& key, const Array& logits, int64_t samples);

}  // namespace ingot::frontend
