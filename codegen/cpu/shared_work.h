// Prints how threads share a kernel. Its function does the tiles that start from point `first` up to `end`, where the
// points of the shared axes are counted in the order in which one thread would finish them.
#pragma once

#include "codegen/code.h"
#include "codegen/segments.h"

namespace ingot {

/// What the kernel's function takes after its symbols.
std::vector<std::string> sharing_parameters(const Kernel& kernel);

/// Completes `name(arguments` to an expression that does all of the kernel's work, through the parallel-for `team`.
std::string finish_call(const std::string& begun, const Kernel& kernel, const char* team);

/// Narrows the outer loops of a nest to a call's points.
class SharedLoops {
 public:
  explicit SharedLoops(const Kernel& kernel);

  bool cuts(const Axis& axis) const;
  /// Opens the loop over a segment of such an axis, inside those that were last opened for the axes before it.
  void open(const Axis& axis, const Segment& segment, const std::string& variable, Code& code);

 private:
  /// The points before a tile, and its own in the axes so far.
  struct Place {
    IndexExpr before = 0;
    int64_t points = 1;
  };

  const std::vector<Axis> axes_;
  std::vector<Place> places_;
};

}  // namespace ingot
