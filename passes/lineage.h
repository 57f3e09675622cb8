// Follows a graph's values through the passes, to where a program keeps them. It changes nothing that the passes do.
#pragma once

#include "ir/graph.h"
#include "ir/kernel.h"

namespace ingot {

/// Where a value's elements are. The access knows them as `axes_of(shape)`.
struct Place {
  int buffer;
  Access access;
  Tensor fill;               ///< Where the guard fails.
  bool at_call_end = false;  ///< It is in a ring or cache, and may need symbols that are defined after its writer.
};

/// A value of the graph that was lowered.
struct Descendant {
  Values origins;  ///< What it stands for.
  Type type;
  int depth;                  ///< How many loops and branches are around it.
  std::vector<Axis> loops;    ///< The symbol and trips of each of those loops.
  int split_axis = -1;        ///< If set, it is one trip's share of its origins, along this axis.
  std::vector<Place> places;  ///< Its own buffer first. Fusion may leave any of them unwritten.
};

/// While this lives, it hears of the one graph that this thread compiles.
class Lineage {
 public:
  /// `origins` says what the values of that graph stand for.
  explicit Lineage(std::unordered_map<Value, Values> origins);
  Lineage(const Lineage&) = delete;
  Lineage& operator=(const Lineage&) = delete;
  ~Lineage();

  /// Null unless one lives. The passes tell it what follows.
  static Lineage* current();
  void replaced(Value old, Value now);
  /// The trips of a new loop, which lies in no other, each compute the next `share` of a value along an axis.
  void split(Value whole, Value share, int axis);
  /// Nodes have been freed, so their addresses may come to be others'.
  void pruned(const Graph& graph);
  void lowered(const Graph& graph, const std::unordered_map<Value, int>& buffers);
  /// A buffer now lies inside another.
  void placed(int buffer, const Place& place);

  const std::vector<Descendant>& descendants() const { return descendants_; }
  /// The same elements, in the buffer that theirs has come to lie in.
  std::optional<Place> outer_place(const Place& place) const;

 private:
  std::unordered_map<Value, Values> origins_;
  std::unordered_map<Value, int> split_axes_;
  std::vector<Descendant> descendants_;
  std::map<int, Place> placed_;
};

}  // namespace ingot
