// Neural Network Console's repeated and recurrent blocks, written out.
#pragma once

#include "frontend/nnabla/model_def.h"

namespace ingot::frontend::nnabla {

/// The same network without blocks. Each turn's variables have the names that nnabla gives them, as do its parameters.
NetworkDef unrolled(const NetworkDef& network);

}  // namespace ingot::frontend::nnabla
