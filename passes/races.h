// What may run at once. A GPU's or a pool's threads take the parts of a kernel in any order.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Whether each element that a scheduled kernel reads of `operand` is read only by whoever stores to the same address,
/// or by those who share that row and finish reducing it first.
bool reads_only_its_own(const Kernel& kernel, int operand);

/// The buffers that a step reads and writes. Those in which symbols are computed are nobody else's, and are left out.
struct Uses {
  std::set<int> read, written;
  bool writes_state = false;
  bool checks_subscripts = false;

  Uses(const Step& step, const Program& program);
};

/// Whether two steps must not run at once, given which buffers have memory in common. A call that fails leaves the
/// state alone, so its writers also wait for the checks.
bool conflict(const Uses& a, const Uses& b, const Program& program, const std::function<bool(int, int)>& overlap);

/// Whether whatever passes between two kernels stays within one thread, if each thread does its part of both in turn.
bool stay_in_thread(const Kernel& a, const Kernel& b, const Program& program,
                    const std::function<bool(int, int)>& overlap);

/// Whether two buffers of a planned program have bytes in common.
bool share_memory(const Program& program, int a, int b);

/// Proves of a planned program that no two threads race: within a kernel that has a grid, or between the steps of a
/// phase.
void validate_races(const Program& program);

}  // namespace ingot
