// Barriers among blocks.
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups {

struct grid_group {
  void sync() const { stand_in::meet_grid(); }
};

inline grid_group this_grid() { return {}; }

#if __CUDA_ARCH__ >= 900
struct cluster_group {
  void sync() const { stand_in::meet_cluster(); }
};

inline cluster_group this_cluster() { return {}; }
#endif

}  // namespace cooperative_groups
