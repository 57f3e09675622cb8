// Gives a user's array the element type that the model takes, where no meaning is lost.
#pragma once

#include "ir/tensor.h"

namespace ingot::frontend {

/// Floats may be rounded, which adds a note, as does any other change of type. Throws, naming the element, for one that
/// overflows or that an integer type cannot hold. `what` is the array in messages.
Tensor fit_array(const Tensor& array, DType wanted, const std::string& what, std::vector<std::string>& notes);

inline std::string array_for(const std::string& input) { return cat("the array for input '", input, "'"); }

}  // namespace ingot::frontend
