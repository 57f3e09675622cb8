// What the driver's tests share.
#pragma once

#include <gmock/gmock.h>

#include "driver/files.h"
#include "ir/tensor.h"

namespace ingot {

inline std::string data_file(llvm::StringRef name) { return path_in(INGOT_SOURCE_DIR "/tests/driver/data", name); }

template <class T>
Tensor tensor_of(DType dtype, const Ints& shape, const std::vector<T>& values) {
  return Tensor::from_bytes(dtype, shape, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

inline Tensor floats(const std::vector<float>& values) {
  return tensor_of(DType::F32, {static_cast<int64_t>(values.size())}, values);
}

inline std::vector<std::string> names_of(const std::vector<NamedTensor>& arrays) {
  std::vector<std::string> names;
  for (const NamedTensor& array : arrays) names.push_back(array.name);
  return names;
}

/// Matches a function that throws an Error with this text in its message.
inline auto refuses(const std::string& text) { return testing::ThrowsMessage<Error>(testing::HasSubstr(text)); }

}  // namespace ingot
