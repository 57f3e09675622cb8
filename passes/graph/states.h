// What the passes on state share.
#pragma once

#include "passes/graph/mosaic.h"

namespace ingot {

/// Calls `build` with a builder whose nodes go before the node at `position` of the graph's body.
void insert_nodes(Graph& graph, size_t position, const std::function<void(Builder&)>& build);

/// Adds a state that stands for some of `whole`. It starts as `whole` does at `index`, which uses `axes_of(shape)`.
State add_part(Graph& graph, const State& whole, State::Form form, const Shape& shape, const Shape& index);
/// Adds an i32 that starts at zero.
State add_counter(Graph& graph, const State& whole, State::Form form);
/// Removes a state. Its readers get what `stand_in` builds, at `position`.
void replace_state(Graph& graph, const State& state, size_t position, const std::function<Value(Builder&)>& stand_in);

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
/// Replaces a state by `room`, to which a call writes only the new rows. Whatever joins old and new rows reads them
/// there. The symbols that `history.place` uses are defined before `position`.
void keep_in_place(Graph& graph, const State& state, const State& room, const RowHistory& history, size_t position);

}  // namespace ingot
