// Hands convolutions, depthwise layers and matrix products of bytes to the routines of runtime-min/int8.h.
#pragma once

#include "ir/layer.h"
#include "passes/pipeline.h"

namespace ingot {

/// The kernel as a layer, if it is one and the target is a microcontroller. It must not have been scheduled.
std::optional<Layer> find_layer(const Kernel& kernel, const Program& program, const PipelineOptions& options);
/// Makes the kernel that layer, with a scratch buffer of its own.
void adopt_layer(Kernel& kernel, const Layer& layer, Program& program);

/// The parts of `find_layer`, for a layer whose axes are known.
std::optional<Requantization> find_requantization(const Kernel& kernel, const Layer& layer, const Program& program);
/// False if no tile suits the routines.
bool choose_tile(Layer& layer, const Kernel& kernel, const Program& program);
void take_smallest_tile(Layer& layer);

/// A literal or a load of weights, at every group and channel, and then at every point of `more`.
Tensor channel_values(Term term, const Layer& layer, const Program& program, const std::vector<Axis>& more = {});

struct PackedLayer {
  Tensor constants;
  std::vector<int> loads;  ///< The terms whose buffers they replace.
};

PackedLayer pack_layer(Kernel& kernel, const Program& program);

}  // namespace ingot
