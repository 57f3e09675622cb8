// Stands in for the toolkit's header while Clang reads a file.
#pragma once

inline namespace ingot_gpu {
struct Group {
  void sync() const;
  unsigned thread_rank() const;
  unsigned size() const;
};
}  // namespace ingot_gpu

namespace cooperative_groups {
inline ingot_gpu::Group this_grid() { return {}; }
inline ingot_gpu::Group this_cluster() { return {}; }
inline ingot_gpu::Group this_thread_block() { return {}; }
}  // namespace cooperative_groups
