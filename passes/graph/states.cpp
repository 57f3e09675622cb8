#include "passes/graph/states.h"

#include <algorithm>

#include "passes/graph/rewrite.h"
#include "passes/lineage.h"

namespace ingot {
namespace {

Access with_row(Access access, int axis, const IndexExpr& row) {
  access.index[axis] = row;
  return access;
}

/// Finds the values that are nothing but a view of a history's old and new rows.
class Matcher {
 public:
  Matcher(Tracer& tracer, Value before, Value after, const RowHistory& history)
      : tracer_(tracer), before_(before), after_(after), history_(history) {}

  /// How the value reads the rows, if it reads both kinds.
  std::optional<Access> match(Value value) {
    const std::vector<Mosaic> pieces = tracer_.trace(value).pieces();
    if (pieces.size() < 2) return {};
    std::vector<Access> tried;
    for (const Mosaic& old : pieces) {
      if (old.source != before_ || tried.size() == kMaxGuesses) continue;
      Access guess = extended(old, value->shape);
      if (std::ranges::count(tried, guess) > 0) continue;
      if (std::ranges::all_of(pieces, [&](const Mosaic& piece) { return agrees(piece, guess); })) return guess;
      tried.push_back(guess);
    }
    return {};
  }

 private:
  static constexpr size_t kMaxGuesses = 4;

  // How the whole would read, if it went on as this piece does.
  Access extended(const Mosaic& piece, const Shape& whole) const {
    Shape index = axes_of(whole);
    IndexExpr further;  // A piece of one row does not show the axis along which the rows go.
    for (size_t k = 0; k < index.size(); ++k) {
      index[k] = index[k] - piece.start[k];
      if (piece.shape[k] == 1) further = further + index[k];
    }
    const Access access = compose({index}, piece.access);
    return with_row(access, history_.axis, access.index[history_.axis] + further);
  }

  bool agrees(const Mosaic& piece, const Access& guess) {
    const Access expected = compose({piece.position()}, guess);
    if (piece.source == before_ && piece.access == expected) return true;
    const IndexExpr row = expected.index[history_.axis];
    Access in_next = with_row(expected, history_.axis, row - history_.shift);
    in_next.keep_within(row - history_.first_new, history_.hop);
    for (int k = 0; k < after_->rank(); ++k) in_next.keep_within(in_next.index[k], after_->shape[k]);
    if (!in_next.guard.empty()) return false;
    const Mosaic next = tracer_.trace(after_, piece.shape, in_next);
    return next.halves.empty() && next.source == piece.source && next.access == piece.access;
  }

  Tracer& tracer_;
  const Value before_, after_;
  const RowHistory& history_;
};

// The first position at which all that a mosaic is made of has been computed.
size_t ready_at(const Region& body, const Mosaic& mosaic, size_t earliest) {
  std::unordered_set<const Node*> makers;
  Names symbols;
  for (const Mosaic& piece : mosaic.pieces()) {
    makers.insert(piece.source->node);
    piece.access.collect_variables(symbols);
    Access{piece.shape}.collect_variables(symbols);
  }
  for (size_t k = earliest; k < body.nodes.size(); ++k) {
    if (makers.contains(body.nodes[k].get()) || symbols.contains(body.nodes[k]->symbol)) earliest = k + 1;
  }
  return earliest;
}

}  // namespace

void insert_nodes(Graph& graph, size_t position, const std::function<void(Builder&)>& build) {
  auto& nodes = graph.body.nodes;
  const auto count = std::ssize(nodes);
  Builder b(graph.body);
  build(b);
  std::rotate(nodes.begin() + std::ptrdiff_t(position), nodes.begin() + count, nodes.end());
}

State add_part(Graph& graph, const State& whole, State::Form form, const Shape& shape, const Shape& index) {
  const Access read{broadcast_index(index, whole.start.type().shape)};
  Ints varying;
  for (size_t k = 0; k < shape.size(); ++k) varying.push_back(read.uses(cat('i', k)) ? shape[k].constant() : 1);
  const Tensor zero(whole.start.dtype(), {}), start = evaluate_view(whole.start, varying, read, zero);
  graph.add_state(whole.origin(), {start.dtype(), shape}, start.is_uniform() ? start.element(0) : start);
  graph.states.back().form = form;
  graph.states.back().part_of = whole.origin();
  return graph.states.back();
}

State add_counter(Graph& graph, const State& whole, State::Form form) {
  graph.add_state(name_of(form), {DType::I32}, Tensor(DType::I32, {}));
  graph.states.back().form = form;
  graph.states.back().part_of = whole.origin();
  return graph.states.back();
}

void replace_state(Graph& graph, const State& state, size_t position, const std::function<Value(Builder&)>& stand_in) {
  const Value before = graph.input(state.input);
  insert_nodes(graph, position, [&](Builder& b) { replace_uses(graph.body, {{before, stand_in(b)}}); });
  const auto erase = [](std::vector<std::string>& names, auto& values, const std::string& name) {
    const auto found = std::ranges::find(names, name);
    values.erase(values.begin() + (found - names.begin()));
    names.erase(found);
  };
  erase(graph.input_names, graph.body.arguments, state.input);
  erase(graph.output_names, graph.body.results, state.output);
  std::erase_if(graph.states, [&](const State& other) { return other.input == state.input; });
  erase_nodes(graph.body, dead_nodes(graph));
  if (Lineage* lineage = Lineage::current()) lineage->pruned(graph);
}

bool keeps_rows(Tracer& tracer, Value before, Value after, int axis, const IndexExpr& start, const IndexExpr& length,
                const IndexExpr& shift) {
  return std::ranges::all_of(tracer.trace_rows(after, axis, start, length).pieces(), [&](const Mosaic& piece) {
    const Shape position = piece.position();
    return piece.source == before && piece.access == with_row({position}, axis, position[axis] + start + shift);
  });
}

void keep_in_place(Graph& graph, const State& state, const State& room, const RowHistory& history, size_t position) {
  const Value before = graph.input(state.input), after = graph.output(state.output), kept = graph.input(room.input);
  const auto placed = [&](const Access& access) {
    return with_row(access, history.axis, history.place(access.index[history.axis]));
  };
  Tracer tracer(graph.body, before);
  const Mosaic fresh = tracer.trace_rows(after, history.axis, history.first_new - history.shift, history.hop);
  const size_t ready = ready_at(graph.body, fresh, position);

  // The list of nodes is made anew, with the write before its first reader.
  Matcher matcher(tracer, before, after, history);
  std::unordered_map<Value, Value> replacements;
  Builder b(graph.body);
  Value written = nullptr;
  const auto write = [&] {
    const Shape index = axes_of(fresh.shape);
    b.sources = after->node ? after->node->sources : std::vector<std::string>{};
    return b.scatter(ScalarOp::Replace, kept, fresh.build(b), {}, {},
                     placed(with_row({index}, history.axis, index[history.axis] + history.first_new)));
  };
  for (auto nodes = std::exchange(graph.body.nodes, {}); auto& node : nodes) {
    const bool may_match =
        &node - nodes.data() >= std::ptrdiff_t(ready) && node->results.size() == 1 && tracer.carries(node->result());
    const Node& old = *graph.body.nodes.emplace_back(std::move(node));
    const std::optional<Access> access = may_match ? matcher.match(old.result()) : std::nullopt;
    if (!access) continue;
    if (!written) written = write();
    b.sources = old.sources;
    replacements[old.result()] = b.view(written, old.result()->shape, placed(*access));
    if (Lineage* lineage = Lineage::current()) lineage->replaced(old.result(), replacements[old.result()]);
  }
  graph.set_output(room.output, written ? written : write());
  replace_uses(graph.body, replacements);
  replace_state(graph, state, position,
                [&](Builder& first) { return first.view(kept, before->shape, placed({axes_of(before->shape)})); });
}

}  // namespace ingot
