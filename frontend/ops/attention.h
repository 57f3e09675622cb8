// Attention and rotary position embedding, on tensors laid out as [batch, heads, sequence, features].
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// From [batch, sequence, heads * features].
Array split_heads(const Array& x, const IndexExpr& heads);
Array merge_heads(const Array& x);

struct AttentionOptions {
  double scale = 1;
  Arrays masks;        ///< Bools that say which scores take part, or numbers to add to them.
  double softcap = 0;  ///< If positive, scores are squashed to within this.
  std::optional<DType> softmax_type;
  std::optional<Array> sink;      ///< The score of one more key, whose value is zero.
  bool masks_before_cap = false;  ///< Even so, a score that they exclude stays excluded.
};

struct Attended {
  Array output;
  Arrays scores;  ///< Scaled, then after each of the cap and the masks, then as probabilities.
};

/// Several adjacent query heads may share one head of keys and values.
Attended attend(const Array& queries, const Array& keys, const Array& values, const AttentionOptions& options);

/// Turns pairs of features, as many as `cos` has in its last axis, and leaves the rest. The members of a pair are
/// either neighbours, or half the turned features apart.
Array rotate_pairs(const Array& x, const Array& cos, const Array& sin, bool neighbours);

}  // namespace ingot::frontend
