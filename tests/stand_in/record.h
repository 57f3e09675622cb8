// Keeps what the stand-in runs, for tests/gpu_check to run again on a GPU.
#pragma once

#include "driver/gpu.h"

namespace ingot {

/// Writes into a folder of its own below `records` the harness's sources, and the latest request with its outcome.
void record_run(const std::string& records, const TemporaryFolder& harness, const std::vector<Type>& buffers,
                const Outcome& outcome);

}  // namespace ingot
