// nnabla's messages as text.
#pragma once

#include "frontend/nnabla/model_def.h"
#include "nnabla.pb.h"

namespace ingot::frontend::nnabla {

/// The attributes that the schema does not declare, such as a custom function's.
using Undeclared = std::map<const nnp::Function*, FunctionDef>;

/// Throws for a mistake, and for an undeclared field outside a function.
Undeclared parse_text(llvm::StringRef text, nnp::File& file);

}  // namespace ingot::frontend::nnabla
