#pragma once

#include "ir/kernel.h"
#include "ir/target.h"

namespace ingot {

/// Settles the rows of a scalar tile where the tiler's estimates cannot tell, as the cost is in neither loads nor
/// arithmetic: a gather of single elements gets several, and a reduction of long rows that share nothing gets one.
void fit_rows(Kernel& kernel, const Target& target);

}  // namespace ingot
