// Finds the pass, and the one rewrite of it, with which emitted code stops passing its check.
#pragma once

#include "driver/checking/check.h"
#include "passes/rewrites.h"

namespace ingot {

struct Culprit {
  std::string pass;  ///< Empty if the code is wrong with no optional pass at all.
  /// Nothing if the pass does not go rewrite by rewrite, or is wrong before its first.
  std::optional<Rewrite> rewrite;
  size_t number = 0, count = 0;  ///< The rewrite's, from 1, and how many the pass makes.
  bool disabling_mends = false;  ///< Whether the code is right with all the other passes.
};

/// `wrong` is the verdict on the subject as it is. Each halving builds the model once or twice.
Culprit bisect(const Checker& checker, const Verdict& wrong);

}  // namespace ingot
