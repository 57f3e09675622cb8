// A rough model of a large processor's caches. It need only tell where it pays to work in smaller parts.
#pragma once

#include <algorithm>

namespace ingot {

/// Bytes a cycle from main memory.
constexpr double kMemorySpeed = 2.5;
/// What one thread can count on in the last cache, which others share.
constexpr double kLastCacheBytes = 8 << 20;

/// The share of its bytes that a step which touches this many has to get from main memory.
inline double missed_share(double bytes) { return std::clamp(bytes / kLastCacheBytes - 0.5, 0.0, 1.0); }

/// The cycles of a step that computes and fetches at once. The longer hides most of the shorter.
inline double with_fetching(double cycles, double missed_bytes) {
  const double fetching = missed_bytes / kMemorySpeed;
  return std::max(cycles, fetching) + 0.3 * std::min(cycles, fetching);
}

}  // namespace ingot
