// What the bodies of all CUDA kernels are made of. A body knows `block`, `thread`, and if it asks for any, `shared`.
#pragma once

#include "codegen/terms.h"
#include "ir/grid.h"

namespace ingot {

/// Prints one block's part of a kernel.
struct BlockPrinter {
  const Kernel& kernel;
  const Grid& grid;
  Code& code;
  TermPrinter& terms;

  IndexExpr block() const { return counter("block", grid.blocks); }
  static IndexExpr thread() { return counter("thread", kBlockThreads); }

  /// Prints a block that runs `body` if `position` is one of the axes' points, with the axes bound to it.
  void at_point(const std::vector<Axis>& axes, const IndexExpr& position, const Scope& outer,
                const std::function<void(Scope&)>& body, int width = 1) const;
  /// Prints a loop in which a thread takes every `step`th point from `first` on.
  void every(int64_t step, const IndexExpr& first, const std::vector<Axis>& axes, const Scope& outer,
             const std::function<void(Scope&)>& body, int width = 1) const;
  /// Prints `body` for each of the `width` elements along an axis that a thread takes at once. Those of the loads
  /// behind the term `root` that can be wide come first.
  void over_run(int root, const Axis& axis, int width, const Scope& outer, const std::function<void(Scope&)>& body,
                const std::string& lane = "n") const;
  /// Prints the kernel's store for such a run.
  void store_run(const Axis& axis, int width, Scope& scope) const;
  /// Its two halves: into the `Pack` of that name, and from there to memory.
  void compute_run(const std::string& pack, const Axis& axis, int width, const Scope& scope) const;
  void write_run(const std::string& pack, int width, Scope& scope) const;
};

/// Binds the axes to the point at a row-major position. With a width above 1, the position counts runs along the last
/// axis, and the variable `lane` counts within one.
void bind_point(const std::vector<Axis>& axes, const IndexExpr& position, Scope& scope, Code& code, int width = 1,
                const std::string& lane = "n");
/// Prints loops in which one thread walks all of the axes in order.
void walk_alone(const std::vector<Axis>& axes, const Scope& outer, Code& code, const std::function<void(Scope&)>& body);

/// Declares a reduction's accumulator, and gives its name.
std::string begin_sum(const Kernel& kernel, int reduction, Code& code);
/// Adds the reduction's operand to that.
void add_to_sum(const Kernel& kernel, int reduction, Scope& scope, Code& code, TermPrinter& terms);
/// A lambda that combines two values as the term does.
std::string c_combiner(const Term& term);

}  // namespace ingot
