// How a node reads an operand: one index expression per axis, under a guard.
#pragma once

#include "ir/type.h"

namespace ingot {

struct Access {
  Shape index;
  /// The element is there only where none of these is negative.
  std::vector<IndexExpr> guard;

  /// Guards that `position` lies in 0 to `size` - 1. What always holds is left out.
  void keep_within(const IndexExpr& position, const IndexExpr& size);
  /// Guards that `condition` is not negative.
  void keep_if(const IndexExpr& condition);
  Access substitute(const Bindings& bindings) const;
  void collect_variables(Names& names) const;
  bool uses(const std::string& name) const;
  bool guard_uses(const std::string& name) const;
  int complexity() const;
  bool operator==(const Access&) const = default;
};

/// A variable from 0 to `extent` - 1. With an extent of 1 it is just 0.
IndexExpr counter(const std::string& name, const IndexExpr& extent);
/// `i0`, `i1`, ...: the position in a node's result.
Shape axes_of(const Shape& shape);
/// `r0`, `r1`, ...: the position in what a node reduces.
Shape reduction_axes_of(const Shape& extents);
/// `g0`, `g1`, ...: the subscripts that a gather or scatter reads from its index operands.
Shape subscripts_of(const Shape& extents);
/// Binds `<prefix>0`, `<prefix>1`, ... to the values.
Bindings bind(char prefix, const Shape& values, Bindings others = {});

/// The access that reads, through a view's `inner` access, what `outer` reads of the view.
Access compose(const Access& outer, const Access& inner);
/// Views are not composed past this, as indices can double in size with each one.
constexpr int kMaxComplexity = 60;
/// The row-major position of `index`.
IndexExpr flatten(const Shape& index, const Shape& shape);
Shape unflatten(const IndexExpr& position, const Shape& shape);
/// Where an operand of `shape` is read when it is broadcast, as NumPy does, to a result indexed by `index`.
Shape broadcast_index(const Shape& index, const Shape& shape);
Access roll_access(const Shape& shape, const Shape& shifts);
/// The shifts, if reading a tensor of `shape` through `access` at `axes_of(shape)` is a roll.
std::optional<Shape> roll_shifts(const Access& access, const Shape& shape);

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const Access& access);

}  // namespace ingot
