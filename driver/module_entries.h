// The source that offers a model's functions as driver/harness/module.h describes.
#pragma once

#include "codegen/emit.h"

namespace ingot {

/// It defines `ingot_entry_FUNCTION` for each of `entry_names`, and includes emitted/NAME.h and module.h.
std::string print_entries(const Program& program, const EmitOptions& options);

/// `run`, and `backward` and `reset` where the model has them.
std::vector<std::string> entry_names(const Program& program, const EmitOptions& options);

}  // namespace ingot
