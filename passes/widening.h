// Quantized data is loaded narrow, cast, shifted by its zero point, and perhaps scaled. Padding, which is zero after
// that, is the zero point before it.
#pragma once

#include "ir/program.h"

namespace ingot {

/// An operand that is a loaded integer, cast and then less the term `zero`, unless that is -1.
struct Widened {
  int load, zero;
};

std::optional<Widened> widened(const Kernel& kernel, int term);
/// The two factors of a sum of products, with any weights second.
std::pair<std::optional<Widened>, std::optional<Widened>> widened_factors(const Kernel& kernel, int sums,
                                                                          const Program& program);
/// The one load of a kernel that takes only one of those steps. Otherwise null.
const Term* shifted_load(const Kernel& kernel);
/// The first load of a kernel that only subtracts one loaded integer from all that it loads. Otherwise null.
const Term* load_less_one_number(const Kernel& kernel);
/// What a kernel with a shifted load has to load to give `fill`, if there is such a number.
std::optional<Tensor> fill_before(const Kernel& kernel, const Tensor& fill);
/// The load behind a term that is `fill` wherever that load's guard fails. Otherwise null.
const Term* padded_load(const Kernel& kernel, int term, const Tensor& fill);
/// Whether the kernel ends in a cast to an integer of at most 16 bits, from something wider.
bool narrows(const Kernel& kernel);

}  // namespace ingot
