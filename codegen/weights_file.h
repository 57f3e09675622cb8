// The file of --weights external. docs/embedding.md has its format.
#pragma once

#include "codegen/emit.h"

namespace ingot {

constexpr llvm::StringRef kWeightsExtension = ".weights";

/// Each tensor comes with its offset in the data. The hashes have 64 digits at most.
std::string pack_weights_file(const std::vector<std::pair<int64_t, Tensor>>& parts, llvm::StringRef fingerprint,
                              llvm::StringRef model_hash);

/// The fingerprint is a hash of all the code for a program, but for its name, the names of its nodes, and its hooks.
/// Whatever the passes made of a weight's value is either in the file or in that code, so code with one fingerprint is
/// right for any file that has it.
EmitOptions with_fingerprint(const Program& program, EmitOptions options);

/// The file of weights among emitted files, or null.
const SourceFile* weights_file_in(const std::vector<SourceFile>& files);
/// Throws unless the code that came with `own` would load `other`.
void require_loadable(llvm::StringRef other, const SourceFile& own);

}  // namespace ingot
