// --package: emitted code, wrapped as a build system or an ecosystem expects.
#pragma once

#include "codegen/emit.h"

namespace ingot {

struct Package {
  const char* name;
  const char* source_folder;  ///< Empty, or with its slash.
  /// What --target is if it is not given. Only packages for firmware have one.
  const char* usual_target;
  /// Pairs of a path and the file of driver/packages that it is made from.
  std::vector<std::pair<const char*, std::string_view>> files;
};

/// An unknown name throws an Error that lists the known ones.
const Package& package_named(llvm::StringRef name);

/// The emitted files in their places, and then the package's own. Throws if one of those would replace a file in
/// `folder` that was not written for this model.
std::vector<SourceFile> wrap(std::vector<SourceFile> emitted, const Package& package, const EmitOptions& options,
                             const std::string& folder);

}  // namespace ingot
