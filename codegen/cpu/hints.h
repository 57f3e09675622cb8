// What a kernel's loops say to the compiler and the processor. None of it changes a result.
#pragma once

#include "codegen/terms.h"

namespace ingot {

/// What comes before the loop over one of a reduction's axes, in a tile of so many accumulators.
const char* loop_hint(const Kernel& kernel, const Term& reduction, size_t level, int lanes, int64_t places);

/// Prints what starts each trip of the loop over one of the anchor's axes.
void print_trip_hints(const Kernel& kernel, size_t level, const Scope& scope, TermPrinter& terms, Code& code);

/// Prints what comes before each tile of a kernel without an anchor.
void print_copy_hints(const Kernel& kernel, const Scope& scope, TermPrinter& terms, Code& code);

}  // namespace ingot
