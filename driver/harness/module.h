// What a library of `ingot module` exports for each of a model's functions. The Python package calls through it.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ingot::module {

constexpr int kNoInput = -1;
constexpr int64_t kOwnMemory = -1;
constexpr size_t kAlignment = 64;

/// A run-time size is as long as this axis of an input or, without one, at its most.
struct Size {
  int input, axis;
  int64_t least, most;
};

struct Port {
  int rank;
  /// Where the function has the tensor in the workspace, to be copied in or out. That is so for a tensor that is in the
  /// arena or in place, and for an output whose shape only the call tells.
  int64_t offset;
};

struct Call {
  char* workspace;
  void* state;
  const int64_t* sizes;
  void* const* tensors;  ///< For each port.
  int64_t* extents;      ///< The axes of all ports, one after another.
  void* pool;
};

struct Entry {
  size_t size_count, input_count, output_count;
  const Size* sizes;
  const Port* ports;  ///< The inputs, then the outputs.
  size_t workspace_bytes, state_bytes;
  bool steady;  ///< Every call does the same work.
  /// Fills in the extents that follow from the sizes.
  void (*measure)(const Call& call);
  /// Gives the model's status, and fills in the other extents.
  int (*run)(const Call& call);
  /// Null for a model of one thread.
  void* (*start_pool)();
  void (*stop_pool)(void* pool);
};

}  // namespace ingot::module
