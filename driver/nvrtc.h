// `compile --check`: what emitted CUDA asks of a GPU, found without one.
#pragma once

#include <string>
#include <vector>

namespace ingot {

/// Compiles a file of device code for each architecture, such as `sm_90`, and gives a table of its kernels' registers,
/// shared memory and spills. Throws if it does not compile, or if there is no NVRTC under $CUDA_HOME.
std::string check_with_nvrtc(const std::string& path, const std::vector<std::string>& architectures);

}  // namespace ingot
