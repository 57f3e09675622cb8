// Fits a C++ function to a node.
#pragma once

#include "frontend/custom/signature.h"

namespace ingot::frontend::custom {

/// Appends the `extern`, and gives its outputs. Throws an Error that names both sides if they do not fit.
Values bind_function(const Signature& function, const std::shared_ptr<const UserSource>& source, Builder& b,
                     const Use& use, Library& library);

}  // namespace ingot::frontend::custom
