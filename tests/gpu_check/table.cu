// The harness's table for a timed model, which has one input and one output, both of floats.
#include "emitted/model.h"
#include "gpu.h"
#include "models.h"

namespace {

model_model loaded;

int run(void* arena, void*, void* const* buffers) {
  return model_run(&loaded, arena, static_cast<float*>(buffers[0]), static_cast<float*>(buffers[1]),
                   harness::gpu_status, harness::stream);
}

harness::Model describe() {
  harness::Model model = {};
  model.run = run;
  model.init = [](void* weights) { harness::check(model_init(&loaded, weights, harness::stream), "init"); };
  model.arena_bytes = MODEL_ARENA_BYTES;
  model.weight_bytes = MODEL_WEIGHT_BYTES;
  model.alignment = MODEL_ARENA_ALIGNMENT;
  model.input_count = 1;
  model.buffer_count = 2;
  model.element_bytes = "\4\4";
  return model;
}

}  // namespace

const harness::Model harness::kModels[] = {describe()};
