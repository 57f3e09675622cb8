// Shortens the chains of casts, zero points and limits that quantized layers begin and end with.
#pragma once

#include "ir/program.h"

namespace ingot {

/// An i32 that is another plus a number.
struct Offset {
  int base;
  int64_t amount;
};

/// The term itself and 0, unless it adds or subtracts a literal.
Offset offset_of(const Kernel& kernel, int term);

void simplify_integers(Kernel& kernel, const Program& program);

}  // namespace ingot
