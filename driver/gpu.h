// Building the harness's program for CUDA, and running it.
#pragma once

#include "driver/files.h"
#include "driver/process.h"
#include "ir/type.h"

namespace ingot {

class CudaToolkit {
 public:
  virtual ~CudaToolkit() = default;

  /// Throws, saying what is missing, unless code can be built and run here, or if `timed` also be timed.
  virtual void require_ready(bool timed) const = 0;
  /// Makes the program `harness` in the folder, which holds the harness's headers and the table `models.cpp`.
  virtual void build(const TemporaryFolder& folder, const Words& emitted, const Words& flags) const = 0;
  /// Runs it on the folder's `request`, whose calls have these buffers between them.
  virtual Outcome run(const TemporaryFolder& folder, const std::vector<Type>& buffers) const = 0;
};

/// nvcc and this machine's first GPU, unless the program has named another toolkit.
const CudaToolkit& cuda_toolkit();
void use_cuda_toolkit(const CudaToolkit& toolkit);

}  // namespace ingot
