// Chooses what of a model to compile: a network, its ports, and the functions that lead to its outputs.
#pragma once

#include "frontend/nnabla/model_def.h"
#include "frontend/read_model.h"

namespace ingot::frontend::nnabla {

struct Plan {
  NetworkDef network;  ///< Without blocks. Its functions are those that the outputs need, in nnabla's order.
  Texts inputs, outputs;
  std::map<std::string, std::string> input_of;  ///< By the executor's other name for it.
  Generators generators;                        ///< For each variable that is neither input, parameter nor result.
  Parameters parameters;                        ///< By the variable's name.
  Texts notes;
};

Plan make_plan(const ModelDef& model, const ReadOptions& options);
/// Names all that the files lack, or hold in another shape.
void find_parameters(Plan& plan, const ModelDef& model);

}  // namespace ingot::frontend::nnabla
