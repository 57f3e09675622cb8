// Finds, from its indices alone, how a kernel slides constant float weights over a signal.
#pragma once

#include "ir/program.h"

namespace ingot {

/// The signal is read at `stride` * `axis` + `dilation` * `tap`. One of the two factors is 1.
struct Slide {
  Axis axis, tap;
  int64_t stride = 1, dilation = 1;

  IndexExpr last_position() const { return stride * (axis.extent - 1) + dilation * (tap.extent - 1); }
  /// What makes the signal's load read that position.
  Bindings reading(const IndexExpr& position) const;
};

struct Convolution {
  Kernel kernel;
  int sums;
  Term signal, weights;
  std::vector<Slide> slides;  ///< The outermost in the signal's memory comes first.
  /// The other axes of the result: those that the weights follow, and those that they do not.
  std::vector<Axis> filters, batches;
  std::vector<Axis> channels;  ///< The other reduced axes.
};

/// The kernel must not have been scheduled.
std::optional<Convolution> find_convolution(const Kernel& kernel, const Program& program);

}  // namespace ingot
