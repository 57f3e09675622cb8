// Reverse mode: copies a region's nodes into another graph, then goes back through them and appends their gradients.
#pragma once

#include "frontend/grad/adjoints.h"
#include "frontend/grad/paths.h"
#include "frontend/stream/copier.h"

namespace ingot::frontend {

/// Values are known by their originals. What no gradient needs is copied all the same, and left dead.
class Sweep {
 public:
  /// `max_trips` bounds the loops that have no bound of their own.
  Sweep(Builder& b, const Graph& graph, const ValueSet& sources, std::optional<int64_t> max_trips);

  bool varies(Value value) const { return varying_.contains(value); }
  Array copy_of(Value value) const { return {b_, copier_.values.at(value)}; }
  /// Copies the graph, arguments and all.
  void forward();
  /// `adjoints` comes with the gradients of the results, and gains those of all that the region reads.
  void backward(const Region& region, Adjoints& adjoints) { backward(region, adjoints, nullptr); }

 private:
  /// What a loop keeps of each trip for the way back: its carried values, and the results of its contractions.
  struct Tape {
    IndexExpr trips;
    std::vector<std::pair<Value, Value>> rows;  ///< Each value, and its copies from all trips.
  };
  /// A gradient that is summed over all trips at once, after the loop. Factors from inside the loop are stacked.
  struct Postponed {
    const Node* node;
    size_t operand;
    Products products;
  };
  /// The way back through one loop.
  struct Return {
    const Node& loop;
    ValueSet outer;  ///< What the body reads from outside.
    Names local;     ///< The symbols that the body defines.
    IndexExpr trip;
    std::vector<Postponed> postponed;

    bool postpones(const Node& node, size_t operand) const;
    bool stacks(const Postponed& sum, size_t factor) const;
  };

  Values forward(const Region& region, bool taping, const std::unordered_map<Value, Value>& known = {});
  void copy(const Node& node, bool taping);
  Values copy_loop(const Node& loop, bool taping);
  IndexExpr bounded_trips(const Node& loop) const;

  void backward(const Region& region, Adjoints& adjoints, Return* within);
  Array total(Value value, const Adjoints& adjoints) const { return adjoints.total(value, copy_of(value)); }
  void seed(Adjoints& adjoints, Value value, const Array& gradient) const;
  void back_through_primitive(const Node& node, Adjoints& adjoints, Return* within);
  void back_through_extern(const Node& node, Adjoints& adjoints);
  void back_through_branch(const Node& branch, Adjoints& adjoints);
  void back_through_loop(const Node& loop, Adjoints& adjoints);
  Values summed_in_loop(const Return& way) const;
  Adjoints back_through_trip(Return& way, const std::vector<std::pair<Value, Array>>& gradients);
  void add_postponed(const Return& way, const Values& stacks, Adjoints& adjoints);

  Builder& b_;
  const Graph& graph_;
  const ValueSet varying_, selected_;
  const std::optional<int64_t> max_trips_;
  Copier copier_;  // These three hold what was made last. A region is copied anew each time that it is needed.
  std::unordered_map<const Node*, const Node*> copies_;
  std::unordered_map<const Node*, Tape> tapes_;
};

}  // namespace ingot::frontend
