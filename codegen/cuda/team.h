// Which blocks run the steps of one launch, and so what kind of barrier parts its phases.
#pragma once

#include <span>

#include "ir/program.h"

namespace ingot {

struct Team {
  enum Kind : uint8_t { Apart, Block, Cluster, Grid };
  Kind kind;
  IndexExpr blocks;  ///< As the host asks for them.

  /// The function of `Launcher` that starts it.
  const char* launcher() const { return kind == Grid ? "together" : kind == Cluster ? "cluster" : "apart"; }
};

Team team_for(const std::vector<Step>& steps, size_t first, size_t end, const Program& program);

/// Visits the phases from step `first` up to `stop`, each with the position of its first step.
void for_each_phase(const std::vector<Step>& steps, size_t first, size_t stop,
                    const std::function<void(size_t, std::span<const Step>)>& visit);

/// Whether all the symbols are sizes that the caller passes.
bool host_knows(Names symbols, const Program& program);

}  // namespace ingot
