// Makes a finished program also give the tensors that it stores along the way. Each is copied out once it is written,
// and the program's own kernels, their order and the places of their buffers stay as they are.
#pragma once

#include "passes/lineage.h"
#include "passes/pipeline.h"

namespace ingot {

struct Probe {
  Values origins;           ///< As in the lineage.
  size_t output;            ///< Its position among the program's.
  std::vector<Axis> loops;  ///< The symbol of each loop around it, and how many of its trips are kept.

  /// What the program had for a tensor of this type, from its output. Nothing for a trip that was not kept.
  std::optional<Tensor> read(const Tensor& copied, const Type& type, const Bindings& symbols) const;
};

std::vector<Probe> add_probes(Program& program, const Lineage& lineage, const PipelineOptions& options);

}  // namespace ingot
