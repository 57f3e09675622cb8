// From nnabla's files to a graph.
#pragma once

#include "frontend/nnabla/model_def.h"
#include "frontend/read_model.h"

namespace ingot::frontend {

/// Fills in all of a model but its hash.
Model read_nnabla(const nnabla::ModelDef& model, const ReadOptions& options);

}  // namespace ingot::frontend
