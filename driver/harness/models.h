// What the harness's main program knows of the models that are built into it. The table is generated.
#pragma once

#include <stddef.h>

namespace harness {

/// What every model returns.
enum Status : unsigned char { Ok, IndexOutOfRange, SizeOutOfRange, CacheFull };

struct Model {
  int (*run)(void* arena, void* state, void* const* buffers);
  void (*reset)(void* state);  ///< Null without state.
  size_t arena_bytes, state_bytes;
  size_t input_count;   ///< The run-time sizes count as inputs.
  size_t buffer_count;  ///< The inputs, then the outputs that are not in place, then the shapes that the call reports.
  bool in_place;        ///< Whether a call overwrites some input.
};

extern const Model kModels[];

}  // namespace harness
