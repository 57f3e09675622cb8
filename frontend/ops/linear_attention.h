// Attention by a recurrence over a state of fixed size.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// But for the state, all are [batch, steps, heads, features], with one head for each of the state's.
struct LinearAttention {
  Array queries;  ///< May have a multiple of the heads, of which neighbours share a state.
  Array keys;
  Array values;
  Array state;                 ///< [batch, heads, key features, value features]
  std::optional<Array> decay;  ///< Its logarithm, with one feature or the keys'.
  std::optional<Array> rate;   ///< Of the delta rule, with one feature.
};

/// Gives the outputs, the last state, and the state after every step if `keep_states`.
Arrays attend_linearly(const LinearAttention& layer, bool keep_states);

}  // namespace ingot::frontend
