// Holds the emitted code of many trials, built as one program, to the evaluator.
#pragma once

#include "tests/random/trial.h"

namespace ingot {

struct Finding {
  /// `Invalid` is for a trial that the evaluator refuses. `Rounding` passes: outputs differ, but each tensor is right
  /// given those that it is computed from.
  enum class Kind : uint8_t { Right, Rounding, Invalid, Refused, Unbuilt, Stopped, Wrong };
  Kind kind = Kind::Right;
  std::string details;

  bool fails() const { return kind > Kind::Rounding; }
};

const char* name_of(Finding::Kind kind);

/// Whether its code is built for this processor.
inline bool runs_natively(const Target& target) { return board_for(target) == nullptr && !target.is_gpu(); }
/// The flags that the tester builds with: warnings are errors, and code for this processor has both sanitizers.
Words tester_flags(const Target& target);

/// A finding for each. They have one target, and different names.
std::vector<Finding> run_trials(const std::vector<Trial>& trials);
/// As that, but it stops at the first such finding. Null if there is none.
const Trial* one_that_is(Finding::Kind kind, const std::vector<Trial>& trials);

}  // namespace ingot
