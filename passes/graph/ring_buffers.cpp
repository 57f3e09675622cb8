// A ring is a whole number of hops long, so that a call writes one block that does not wrap. It has room for the old
// rows and the new ones at once, so that the write replaces nothing that the call, or a failed call's retry, still
// needs.
#include "ir/graph.h"
#include "passes/graph/states.h"
#include "passes/graph/symbols.h"
#include "passes/rewrites.h"

namespace ingot {
namespace {

struct Shift {
  int axis;
  int64_t rows;  ///< Positive if the rows move to lower positions.
};

// A roll is a shift in either direction, so the shorter is taken.
std::optional<Shift> shift_of(const StateEditor& editor, const State& state) {
  const Value before = editor.before(state), after = editor.after(state);
  Tracer tracer(editor.readers(), before);
  std::set<std::tuple<int64_t, int, int64_t>> candidates;
  for (const Mosaic& piece : tracer.trace(after).pieces()) {
    for (int axis = 0; axis < before->rank() && piece.source == before; ++axis) {
      const IndexExpr moved = piece.access.index[axis] - piece.position()[axis];
      if (moved.is_constant() && moved != 0) candidates.emplace(std::abs(moved.constant()), axis, moved.constant());
    }
  }
  for (const auto& [hop, axis, rows] : candidates) {
    if (keeps_rows(tracer, before, after, axis, rows > 0 ? 0 : hop, before->shape[axis] - hop, rows))
      return Shift{axis, rows};
  }
  return {};
}

class RingMaker {
 public:
  RingMaker(Graph& graph, StateEditor& editor) : graph_(graph), editor_(editor) {}

  void make_ring(const State& state, Shift shift) {
    Shape shape = editor_.before(state)->shape;
    const int64_t length = shape[shift.axis].constant(), hop = std::abs(shift.rows);
    const int64_t blocks = ceil_div(length, hop).constant() + 1, rows = blocks * hop,
                  first_new = shift.rows > 0 ? length : -hop;
    const auto place = [=](const IndexExpr& position, const IndexExpr& row) {
      return mod(hop * (shift.rows > 0 ? position : blocks - 1 - position) + row - first_new, rows);
    };
    shape[shift.axis] = rows;
    Shape at_start = axes_of(shape);
    at_start[shift.axis] = min(mod(at_start[shift.axis] - place(0, 0), rows), length - 1);
    const IndexExpr position = position_among(blocks, state);
    const State ring = add_part(graph_, state, State::Form::Ring, shape, at_start);
    const RowHistory history{shift.axis, shift.rows, first_new, hop, std::bind_front(place, position)};
    editor_.keep_in_place(state, ring, history, 0);
  }

 private:
  // Rings of as many blocks go round together.
  IndexExpr position_among(int64_t blocks, const State& user) {
    if (positions_.contains(blocks)) return positions_.at(blocks);
    const State counter = add_counter(graph_, user, State::Form::Position);
    IndexExpr& position = positions_[blocks];
    editor_.insert(0, [&](Builder& b) {
      position = define_symbol(b, unused_symbol(graph_, "$position"), graph_.input(counter.input), {0, blocks - 1});
    });
    graph_.set_output(counter.output, Builder(graph_.body).iota(DType::I32, {}, mod(position + 1, blocks)));
    return position;
  }

  Graph& graph_;
  StateEditor& editor_;
  std::map<int64_t, IndexExpr> positions_;
};

}  // namespace

void ring_buffers(Graph& graph) {
  if (graph.states.empty()) return;
  StateEditor editor(graph);
  RingMaker maker(graph, editor);
  for (const State& state : std::vector(graph.states)) {
    const Shape& shape = editor.before(state)->shape;
    if (state.form != State::Form::Plain || !is_static(shape) || max_elements(shape) > INT32_MAX) continue;
    const std::optional<Shift> shift = shift_of(editor, state);
    if (shift && admit_rewrite("makes a ring of a state", {state.origin()})) maker.make_ring(state, *shift);
  }
  editor.commit();
}

}  // namespace ingot
