// How much a kernel computes and moves, for profiles.
#pragma once

#include "ir/program.h"

namespace ingot {

/// A convolution counts as it is defined, with its padding, even where Winograd's method takes fewer steps.
struct Work {
  double multiply_adds = 0;
  double integer_multiply_adds = 0;  ///< Those among them that are of integers.
  double operations = 0;             ///< On single numbers. A multiply-add is two, and a function such as exp is one.
  double bytes = 0;                  ///< Of the operands and the result, each element once. Scratch is left out.

  void add(const Work& other, double times = 1);
};

/// In one call, or for a kernel in row bands in all of them. A size that is not given is at its largest.
Work work_of(const Program& program, const Kernel& kernel, const Bindings& sizes = {});
/// The most in one call of the model: every size at its largest, every trip of a loop, and both sides of a branch.
Work work_of(const Program& program);

}  // namespace ingot
