// An nnabla function as a use of what --ops defines.
#pragma once

#include "frontend/custom/library.h"
#include "frontend/nnabla/call.h"

namespace ingot::frontend::nnabla {

/// `built_in` may be null.
Arrays apply_custom(const FunctionDef& function, Scope& scope, const std::function<Arrays(Call&)>& built_in,
                    custom::Library& library);

}  // namespace ingot::frontend::nnabla
