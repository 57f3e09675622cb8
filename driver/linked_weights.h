// How the harness holds external weights. A board has no files, so the file is linked in, and loaded from there.
#pragma once

#include "codegen/emit.h"

namespace ingot {

/// The C function that gives the loaded weights. Its first call checks them.
std::string weights_getter(const std::string& name);
std::string declare_weights_getter(const std::string& name);

/// The files, with a source in place of any file of weights. It holds that file, and defines that function.
std::vector<SourceFile> with_linked_weights(const std::string& name, std::vector<SourceFile> files);

/// For --weights-file: puts the file at `path` in place of the model's own. Throws if the code would refuse it.
void swap_weights(std::vector<SourceFile>& files, const std::string& path);

}  // namespace ingot
