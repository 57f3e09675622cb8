// What `bench` prints.
#pragma once

#include "driver/harness.h"
#include "ir/work.h"

namespace ingot {

struct BenchReport {
  const Program& program;
  const Target& target;
  bool json;
  std::vector<KernelCost> kernels;  ///< Empty without --profile.
  Bindings sizes;                   ///< The run-time sizes that were timed.
  std::optional<double> start;      ///< On a GPU, the seconds from a new context to the first result.

  /// In the mean call of the model.
  Work work_in(const Kernel& kernel, const KernelCost& cost) const;
  /// `samples` are sorted, in seconds.
  std::string describe(const std::vector<double>& samples) const;
  std::string describe(const BoardCost& cost) const;
};

}  // namespace ingot
