// Fast evaluation of index expressions at every point of a domain, for the evaluator.
#pragma once

#include "ir/access.h"

namespace ingot {

/// An index expression whose variables are read from an array.
class CompiledIndex {
 public:
  /// Variable `slots[k]` is element k of the point.
  CompiledIndex(const IndexExpr& expr, const std::vector<std::string>& slots);
  int64_t operator()(const int64_t* point) const;

 private:
  struct Part {
    int64_t factor;
    Atom::Kind kind;
    size_t slot;
    std::vector<CompiledIndex> sides;
  };
  int64_t offset_;
  std::vector<Part> parts_;
};

/// `<prefix>0` to `<prefix><count - 1>`, after the others.
std::vector<std::string> slot_names(char prefix, size_t count, std::vector<std::string> others = {});

/// The point of `shape` at a row-major position.
Ints point_at(int64_t position, const Ints& shape);

/// Calls `visit` with each point of `shape`, in row-major order. A point has `spare` more elements, for the caller.
template <class Visit>
void for_each_point(const Ints& shape, size_t spare, Visit visit) {
  Ints point(shape.size() + spare);
  for (int64_t left = max_elements(to_shape(shape)); left > 0; --left) {
    visit(point);
    for (size_t axis = shape.size(); axis-- > 0; point[axis] = 0) {
      if (++point[axis] < shape[axis]) break;
    }
  }
}

}  // namespace ingot
