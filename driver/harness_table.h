// Prints the source through which the harness's program calls each model.
#pragma once

#include "driver/harness.h"

namespace ingot {

bool has_pool(const EmittedModel& model);

/// Defines harness::kModels.
std::string print_table(const std::vector<EmittedModel>& models);

}  // namespace ingot
