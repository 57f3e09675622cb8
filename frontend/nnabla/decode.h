// From nnabla's files to a ModelDef.
#pragma once

#include "frontend/nnabla/model_def.h"

namespace ingot::frontend::nnabla {

/// Adds what a file holds: an archive, HDF5, or a message as text or binary. A later parameter replaces an earlier one.
void decode_into(ModelDef& model, llvm::StringRef name, llvm::StringRef bytes);

}  // namespace ingot::frontend::nnabla
