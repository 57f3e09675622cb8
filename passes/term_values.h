// Works out a kernel's terms at compile time.
#pragma once

#include "ir/program.h"

namespace ingot {

/// The elements that an access reads at every point of the axes, with `fill` where its guard fails.
Tensor tabulate(const Tensor& data, const Access& access, const Tensor& fill, const std::vector<Axis>& axes);

/// A literal or a load of weights, at every point of the axes.
Tensor leaf_values(const Term& term, const std::vector<Axis>& axes, const Program& program);

/// The axes that these terms follow, if each is a literal or a load of weights that can be tabulated over them.
std::optional<std::vector<Axis>> constant_axes(const Kernel& kernel, const std::vector<int>& terms,
                                               const Program& program);
/// Such a term at every point of the axes, as i32.
Tensor constant_values(const Term& term, const std::vector<Axis>& axes, const Program& program);

/// Whether a term is plain arithmetic on literals and weights.
bool is_constant_term(const Kernel& kernel, int term, const Program& program);

/// A constant term at every point of the axes. It may also be computed from the terms that are `given`.
Tensor term_values(const Kernel& kernel, int term, const std::vector<Axis>& axes, const Program& program,
                   std::map<int, Tensor> given = {});

}  // namespace ingot
