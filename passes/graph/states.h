// What the passes on state share.
#pragma once

#include "ir/port_index.h"
#include "passes/graph/mosaic.h"

namespace ingot {

/// Adds a state that stands for some of `whole`. It starts as `whole` does at `index`, which uses `axes_of(shape)`.
State add_part(Graph& graph, const State& whole, State::Form form, const Shape& shape, const Shape& index);
/// Adds an i32 that starts at zero.
State add_counter(Graph& graph, const State& whole, State::Form form);

/// A state that keeps its rows and gains new ones. Rows are numbered as in the state before the call, so new ones lie
/// past one of its ends.
struct RowHistory {
  int axis = 0;
  IndexExpr shift;           ///< Row r of the next value is row r + shift.
  IndexExpr first_new, hop;  ///< The new rows.
  /// Where a row is kept. The new ones lie side by side, and where no old one does.
  std::function<IndexExpr(const IndexExpr& row)> place;
};

/// Whether `length` rows of the state's next value, from `start` on, are its own rows from `start + shift` on.
bool keeps_rows(Tracer& tracer, Value before, Value after, int axis, const IndexExpr& start, const IndexExpr& length,
                const IndexExpr& shift);

/// Gathers changes to many states, so that the graph is gone through once and not for each. Until `commit`, positions
/// are those that the nodes had at the start, and whatever is built in another way goes last.
class StateEditor {
 public:
  explicit StateEditor(Graph& graph);

  const Readers& readers() const { return readers_; }
  Value before(const State& state) const { return ports_.input(state.input); }
  Value after(const State& state) const { return ports_.output(state.output); }

  /// What `build` makes goes before the node at `position`.
  void insert(size_t position, const std::function<void(Builder&)>& build);
  /// Removes a state. Its readers get what `stand_in` builds, at `position`.
  void replace(const State& state, size_t position, const std::function<Value(Builder&)>& stand_in);
  /// Replaces a state by `room`, to which a call writes only the new rows. Whatever joins old and new rows reads them
  /// there. The symbols that `history.place` uses are defined before `position`.
  void keep_in_place(const State& state, const State& room, const RowHistory& history, size_t position);
  /// The last call.
  void commit();

 private:
  void put_in_order();
  void remove_replaced_states();

  Graph& graph_;
  const Readers readers_;
  const PortIndex ports_;
  std::vector<size_t> ranks_;  ///< Of each node: odd for those that were there, and even for those between them.
  std::unordered_map<Value, Value> replacements_;
  Names inputs_gone_, outputs_gone_;
};

}  // namespace ingot
