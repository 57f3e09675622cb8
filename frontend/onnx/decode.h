// From the bytes of an ONNX file, and its external data, to plain structures.
#pragma once

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SHA256.h>

#include "frontend/onnx/model_def.h"

namespace ingot::frontend {

/// Frees the file as soon as it is parsed. External data is looked for in the folder of `model_path`, and added to
/// `hash`.
ModelDef decode_model(std::unique_ptr<llvm::MemoryBuffer> file, llvm::StringRef model_path, llvm::SHA256& hash);
NamedTensor decode_tensor(llvm::StringRef bytes, llvm::StringRef model_path);
/// The tensors of a serialized sequence or optional.
std::vector<Tensor> decode_container(llvm::StringRef bytes, llvm::StringRef model_path);

inline bool is_lfs_pointer(llvm::StringRef bytes) { return bytes.starts_with("version https://git-lfs"); }

}  // namespace ingot::frontend
