// What `ingot inspect` says of state: how each is updated, and which pairs look like state.
#pragma once

#include <llvm/Support/JSON.h>

#include "ir/graph.h"
#include "ir/program.h"

namespace ingot {

struct LikelyState {
  std::string input, output;
  bool grows = false;  ///< As a cache does.
};

/// Among the inputs and outputs that are not state yet.
std::vector<LikelyState> likely_states(const Graph& graph);

/// Adds the keys `state` and `suggested_state`.
void add_state_as_json(const Program& program, const std::vector<LikelyState>& likely, llvm::json::Object& report);
std::string state_as_text(const Program& program, const std::vector<LikelyState>& likely);

}  // namespace ingot
