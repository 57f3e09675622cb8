// NumPy's zip archive of named arrays.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// In the file's order. Takes plain and compressed files, and an .npy file, whose array is `arr_0`.
std::vector<NamedTensor> read_npz(const std::string& path);
/// The arrays of all the files, whose positions run on. `NAME=FILE` names the one array of a file.
std::vector<NamedTensor> read_npz(const std::vector<std::string>& sources);
/// Bytes of a name that are not UTF-8, which NumPy would refuse, become U+FFFD. A path that ends in `.npy` takes one
/// array.
void write_npz(const std::string& path, const std::vector<NamedTensor>& arrays);

}  // namespace ingot
