// How far a result must start below an operand, so that writing it never reaches what is still to be read.
#pragma once

#include "ir/program.h"

namespace ingot {

struct Overlap {
  int result = -1, operand = -1;
  int64_t margin = 0, saved = 0;  ///< In bytes.
  bool same_place = false;        ///< The two must start at one address.
};

/// The overlap that saves most in the scheduled kernel, or the loop over bands, that starts at step `start`.
Overlap find_overlap(const Program& program, const std::vector<std::optional<Interval>>& lives, int64_t start);

/// C++ compilers assume that numbers of different types lie apart, unless one is a byte.
bool may_alias(DType a, DType b);

}  // namespace ingot
