// What the harness's main program knows of the models that are built into it. The table is generated.
#pragma once

#include <stddef.h>

namespace harness {

/// What every model returns.
enum Status : unsigned char { Ok, IndexOutOfRange, SizeOutOfRange, CacheFull };

/// What the driver asks for.
enum Task : unsigned char { Run, Measure, MeasureKernels, MeasureStart };

struct Model {
  int (*run)(void* arena, void* state, void* const* buffers);
  void (*reset)(void* state);  ///< Null without state.
  /// They copy inputs into the arena and outputs out of it, or are null.
  void (*copy_in)(void* arena, void* const* buffers);
  void (*copy_out)(void* arena, void* const* buffers);
  size_t arena_bytes, state_bytes, alignment;
  size_t input_count;   ///< The run-time sizes count as inputs.
  size_t buffer_count;  ///< The inputs, then the outputs that are not in place, then the shapes that the call reports.
  const char* element_bytes;  ///< Of each buffer.
  bool in_place;              ///< Whether a call overwrites some input.
  size_t kernel_count;        ///< Zero without hooks.
  void (*load)();             ///< Checks external weights, which the first call would otherwise do. Null without them.
  /// For a GPU, where the buffers of the run-time sizes stay on the host, and `run` gives a CUDA error.
  size_t size_count = 0, weight_bytes = 0;
  void (*init)(void* weights) = nullptr;
};

extern const Model kModels[];

/// What a model's hooks call.
void begin_kernel(int kernel);
void end_kernel(int kernel);

}  // namespace harness
