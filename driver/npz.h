// NumPy's zip archive of named arrays.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// In the file's order. Takes plain and compressed files.
std::vector<NamedTensor> read_npz(const std::string& path);
/// Bytes of a name that are not UTF-8, which NumPy would refuse, become U+FFFD.
void write_npz(const std::string& path, const std::vector<NamedTensor>& arrays);

}  // namespace ingot
