// Parameters in an HDF5 file.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace ingot::frontend::nnabla {

/// The binary message that has every data set as a parameter, named by its path. It opens no other file.
std::string message_from_hdf5(llvm::StringRef bytes);

}  // namespace ingot::frontend::nnabla
