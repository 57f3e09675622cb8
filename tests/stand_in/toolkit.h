// Runs emitted CUDA on the CPU, for tests. docs/cuda.md says what the stand-in catches.
#pragma once

#include "driver/gpu.h"

namespace ingot {

/// From now on, a Harness builds CUDA against the stand-in. Each run is made in every order of threads that
/// $INGOT_SIM_ORDERS lists, or else in all three, and fails unless they give the same bits. If
/// $INGOT_SIM_RECORD names a folder, each run is recorded there.
void use_cuda_stand_in();

/// Builds a program of any CUDA and C++ sources against the stand-in.
void build_on_stand_in(const Words& sources, const Words& flags, const std::string& program);

}  // namespace ingot
