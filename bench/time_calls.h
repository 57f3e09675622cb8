// The loop that is timed. It is native code so that Python's overhead counts for no contender.
#pragma once

#include <chrono>

/// The seconds that the calls took, or a negative number if one failed.
template <class Call>
double time_calls(long count, Call succeeds) {
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < count; ++i) {
    if (!succeeds()) return -1;
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
