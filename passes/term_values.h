// Works out a kernel's terms at compile time.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Whether a term is plain arithmetic on literals and weights.
bool is_constant_term(const Kernel& kernel, int term, const Program& program);

/// A literal or a load of weights, at every point of the axes.
Tensor leaf_values(const Term& term, const std::vector<Axis>& axes, const Program& program);

/// A constant term at every point of the axes. It may also be computed from the terms that are `given`.
Tensor term_values(const Kernel& kernel, int term, const std::vector<Axis>& axes, const Program& program,
                   std::map<int, Tensor> given = {});

}  // namespace ingot
