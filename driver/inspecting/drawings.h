// The report's two pictures of a function.
#pragma once

#include "driver/inspecting/page_data.h"

namespace ingot {

/// Adds the members `before` and `after`.
void write_drawings(llvm::json::OStream& out, const Inquiry::Function& function, const ModelNodes& nodes);

}  // namespace ingot
