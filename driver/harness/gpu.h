// What the table of models uses of the main program for a GPU.
#pragma once

#include <cuda_runtime_api.h>
#include <stdint.h>

namespace harness {

extern cudaStream_t stream;
extern int32_t* gpu_status;  ///< On the GPU.

/// Gives up after an error.
void check(cudaError_t error, const char* action);

}  // namespace harness
