// Parameters in an HDF5 file.
#pragma once

#include "frontend/nnabla/model_def.h"

namespace ingot::frontend::nnabla {

/// Every data set as f32, by its path. It opens no other file.
Parameters read_hdf5(llvm::StringRef bytes);

}  // namespace ingot::frontend::nnabla
