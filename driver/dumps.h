// The folder of --dump-ir.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

/// Has the pipeline write each dump at once, so that it is there if a later pass fails. The first removes the dumps of
/// the run before, which are listed in a hidden file: by name alone they could not be told from the user's own files.
void dump_into(const std::string& folder, bool with_dot, PipelineOptions& options);

}  // namespace ingot
