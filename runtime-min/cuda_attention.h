// Attention on a GPU, without storing its scores.
#pragma once

#include "runtime-min/cuda_product.h"

namespace ingot::rt {

/// RunningSoftmax: of a row that `Lanes` adjacent threads share, and that comes a part at a time.
template <int Lanes>
struct RunningSoftmax {
  // Turns scores into weights, but for their division. Gives the factor by which all earlier weights shrink. A NaN is
  // kept out of the maximum, and reaches the total through its own weight.
  template <int Count>
  INGOT_DEVICE float weigh(float (&scores)[Count]) {
    const float before = largest;
    INGOT_UNROLL for (int n = 0; n < Count; ++n) largest = fmaxf(largest, scores[n]);
    largest = across_lanes<Lanes>(largest, [](float a, float b) { return fmaxf(a, b); });
    const float shift = largest == -INGOT_INFINITY ? 0.0f : largest;
    const float decay = largest == before ? 1.0f : exp(before - largest);
    own_total *= decay;
    // A scale must not be fused into this subtraction: for a huge score, its rounding error alone overflows `exp`.
    INGOT_UNROLL for (int n = 0; n < Count; ++n) own_total += scores[n] = exp(__fsub_rn(scores[n], shift));
    return decay;
  }

  // 0 for a row that is wholly masked.
  INGOT_DEVICE float total() const {
    return across_lanes<Lanes>(own_total, [](float a, float b) { return a + b; });
  }

  float largest = -INGOT_INFINITY, own_total = 0;
};

/// attend_tile: a tile of queries by features.
// `Match` multiplies the queries by a tile of keys, and `Mix` their weights by the values. A row's softmax and results
// stay in the registers of its threads.
template <class Match, class Mix, int Width, bool ZeroesNan, class Query, class Key, class Score, class Value,
          class Finish>
INGOT_DEVICE void attend_tile(void* shared, Index keys, Index match_steps, Query query, Key key, Score score,
                              Value value, Finish finish) {
  constexpr int kLanes = kBlockThreads / Match::kRows, kKeys = Match::kColumns, kPitch = Match::kSumPitch;
  constexpr int kScores = kKeys / kLanes, kRuns = Mix::kColumns / Width / kLanes;
  float* const weights = at<float>(shared, Match::kBytes > Mix::kBytes ? Match::kBytes : Mix::kBytes);
  const int row = thread_number() / kLanes, lane = thread_number() % kLanes;
  RunningSoftmax<kLanes> softmax;
  Pack<float, Width> results[kRuns] = {};

  INGOT_ROLLED for (Index tile = 0; tile * kKeys < keys; ++tile) {
    const Index first = tile * kKeys, count = lesser(keys - first, kKeys);
    Match::publish(shared, Match::sum(shared, match_steps, query, [&](Place p) { return key(tile, p); }));
    float scores[kScores];
    INGOT_UNROLL for (int n = 0; n < kScores; ++n) {
      const int column = lane + n * kLanes;
      const float match = Match::template collect<1>(shared, row, column).at[0];
      scores[n] = column < count ? score(row, first + column, match) : -INGOT_INFINITY;
    }
    const float decay = softmax.weigh(scores);
    INGOT_UNROLL for (int n = 0; n < kScores; ++n) {
      weights[row * kPitch + lane + n * kLanes] = ZeroesNan ? fmaxf(scores[n], 0.0f) : scores[n];
    }
    __syncthreads();

    const auto weight = [&](Place p) {
      return load_pack<4>(&weights[p.line * kPitch + p.step * Mix::kDepth + 4 * p.k]);
    };
    const auto next_value = [&](Place p) { return value(Place{p.line, first / Mix::kDepth + p.step, p.k}); };
    Mix::publish(shared, Mix::sum(shared, (count + Mix::kDepth - 1) / Mix::kDepth, weight, next_value));
    INGOT_UNROLL for (int n = 0; n < kRuns; ++n) {
      const Pack<float, Width> more = Mix::template collect<Width>(shared, row, lane + n * kLanes);
      INGOT_UNROLL for (int e = 0; e < Width; ++e) results[n].at[e] = fmaf(results[n].at[e], decay, more.at[e]);
    }
    __syncthreads();
  }

  // A masked row is 0 times infinity, which is NaN as the softmax's is. Without any keys, nothing has been summed.
  const float total = softmax.total();
  const float scale = keys < 1 || (ZeroesNan && !(total > 0)) ? 0.0f : 1 / total;
  INGOT_UNROLL for (int n = 0; n < kRuns; ++n) {
    INGOT_UNROLL for (int e = 0; e < Width; ++e) results[n].at[e] *= scale;
    finish(row, lane + n * kLanes, results[n]);
  }
}

}  // namespace ingot::rt
