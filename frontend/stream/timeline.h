// Follows a streamed axis through a graph of fixed sizes, and works out each tensor's rate and delay.
#pragma once

#include <deque>

#include "frontend/stream/formulas.h"
#include "frontend/stream/patterns.h"
#include "frontend/stream/signal.h"
#include "ir/builder.h"
#include "ir/evaluate.h"

namespace ingot::frontend {

/// A node needs every hop to be `factor` times as long.
class NeedsLongerHop : public Error {
 public:
  NeedsLongerHop(const std::string& message, int64_t needed) : Error(message), factor(needed) {}
  int64_t factor;
};

/// As a message names it: `node 'conv'`.
std::string describe(const Node& node);

class Timeline {
 public:
  /// The tracks are by the input's name. Throws, naming the node, if the graph cannot stream.
  Timeline(const Graph& graph, const std::map<std::string, Track>& inputs);

  const Graph& graph() const { return graph_; }
  /// Each after those that it reads.
  const std::deque<Signal>& signals() const { return signals_; }
  /// Null for an output that does not run along the axis.
  const Signal* output(size_t position) const { return outputs_[position]; }
  Constants& constants() const { return constants_; }

 private:
  // timeline.cpp: what each kind of node is.
  void follow(const Node& node);
  Signal& follow_plain(const Node& node, const Track& track);
  void follow_running(const Node& node);
  void follow_recurrence(const Node& node, const std::vector<const Node*>& picks);
  void follow_frames(const Node& node, const Signal& first);
  Value respell(const Node& node);
  Value respell_concat(const Node& node);
  Value respell_gather(const Node& node);
  Value look_through_edges(const Node& node);
  bool note_first_position(const Node& node);
  Value spread_first_position(const Node& node, const Values& prefix, const IndexExpr& before);
  void refuse_first_positions(const Values& values) const;

  // generate.cpp: tensors that run along the axis without coming from a signal.
  Signal& generate(Value value, const Track& track);
  Signal& generate_anew(Value value, const Track& track);
  Signal& generate_stored(Value value, const Track& track);
  Signal& generate_count(Value value, const Track& track);
  /// These continue the `head` of `value`.
  Signal& repeat(Value head, Repetition rule, Value value, const Track& track);
  Signal& ramp(Value head, int64_t slope, Value value, const Track& track);

  // reads.cpp: how signals read one another.
  Track track_of(const Node& node) const;
  void read_aligned(Signal& reader, Value operand, int axis);
  void read_through(Signal& reader, Value operand, const Access& access);
  void read_guard(Signal& reader, Read& read, const IndexExpr& condition);
  Read& add_read(Signal& reader, Read read);
  void mask(Read& read, int64_t from, const Tensor& fill);
  /// Settles the delay, which is at least `least_delay`.
  Signal& add(Signal signal, int64_t least_delay = -kFar);

  Signal* streamed(Value value) const { return streamed_.contains(value) ? streamed_.at(value) : nullptr; }

  const Graph& graph_;
  std::deque<Signal> signals_;
  std::unordered_map<Value, Signal*> streamed_;
  std::map<std::pair<Value, Track>, Signal*> generated_;
  std::vector<Signal*> masks_, outputs_;
  /// What is computed from the last state of a loop along the axis, and that loop.
  std::unordered_map<Value, const Node*> summaries_;
  /// A view of position 0 of a signal, which may serve as padding and as nothing else.
  struct First {
    const Node* taker;
    Value source;
    Access access;
  };
  std::unordered_map<Value, First> firsts_;
  Region respellings_;
  Builder b_{respellings_};
  mutable Constants constants_;
  Formulas formulas_{constants_};
};

}  // namespace ingot::frontend
