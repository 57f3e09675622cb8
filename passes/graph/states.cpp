#include "passes/graph/states.h"

#include <llvm/ADT/STLExtras.h>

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
size_t ready_at(const Readers& readers, const Mosaic& mosaic, size_t earliest) {
  Names symbols;
  for (const Mosaic& piece : mosaic.pieces()) {
    earliest = std::max(earliest, readers.made_at(piece.source));
    piece.access.collect_variables(symbols);
    Access{piece.shape}.collect_variables(symbols);
  }
  for (const std::string& symbol : symbols) earliest = std::max(earliest, readers.defined_at(symbol));
  return earliest;
}

template <class Ports>
void remove_ports(std::vector<std::string>& names, Ports& ports, const Names& gone) {
  for (auto&& [name, port] : llvm::zip(names, ports)) {
    if (gone.contains(name)) port = nullptr;
  }
  std::erase(ports, nullptr);
  std::erase_if(names, [&](const std::string& name) { return gone.contains(name); });
}

}  // namespace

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

bool keeps_rows(Tracer& tracer, Value before, Value after, int axis, const IndexExpr& start, const IndexExpr& length,
                const IndexExpr& shift) {
  return std::ranges::all_of(tracer.trace_rows(after, axis, start, length).pieces(), [&](const Mosaic& piece) {
    const Shape position = piece.position();
    return piece.source == before && piece.access == with_row({position}, axis, position[axis] + start + shift);
  });
}

StateEditor::StateEditor(Graph& graph) : graph_(graph), readers_(graph.body), ports_(graph) {
  for (size_t position = 0; position < graph.body.nodes.size(); ++position) ranks_.push_back(2 * position + 1);
}

void StateEditor::insert(size_t position, const std::function<void(Builder&)>& build) {
  ranks_.resize(graph_.body.nodes.size(), SIZE_MAX);
  Builder b(graph_.body);
  build(b);
  ranks_.resize(graph_.body.nodes.size(), 2 * position);
}

void StateEditor::replace(const State& state, size_t position, const std::function<Value(Builder&)>& stand_in) {
  insert(position, [&](Builder& b) { replacements_[before(state)] = stand_in(b); });
  inputs_gone_.insert(state.input);
  outputs_gone_.insert(state.output);
}

void StateEditor::keep_in_place(const State& state, const State& room, const RowHistory& history, size_t position) {
  const Value old = before(state), next = after(state), kept = before(room);
  const auto placed = [&](const Access& access) {
    return with_row(access, history.axis, history.place(access.index[history.axis]));
  };
  Tracer tracer(readers_, old);
  const Mosaic fresh = tracer.trace_rows(next, history.axis, history.first_new - history.shift, history.hop);
  const auto write = [&](Builder& b) {
    const Shape index = axes_of(fresh.shape);
    b.sources = next->node ? next->node->sources : std::vector<std::string>{};
    return b.scatter(ScalarOp::Replace, kept, fresh.build(b), {}, {},
                     placed(with_row({index}, history.axis, index[history.axis] + history.first_new)));
  };

  // The write goes before its first reader.
  const size_t ready = ready_at(readers_, fresh, position);
  Values carriers = tracer.carriers().vec();
  std::ranges::sort(carriers, {}, [&](Value value) { return readers_.made_at(value); });
  Matcher matcher(tracer, old, next, history);
  Value written = nullptr;
  for (const Value value : carriers) {
    const bool may_match = readers_.made_at(value) > ready && !replacements_.contains(value);
    const std::optional<Access> access = may_match ? matcher.match(value) : std::nullopt;
    if (!access) continue;
    insert(readers_.made_at(value), [&](Builder& b) {
      if (!written) written = write(b);
      b.sources = value->node->sources;
      replacements_[value] = b.view(written, value->shape, placed(*access));
    });
    if (Lineage* lineage = Lineage::current()) lineage->replaced(value, replacements_[value]);
  }
  Builder last(graph_.body);
  graph_.set_output(room.output, written ? written : write(last));
  replace(state, position, [&](Builder& b) { return b.view(kept, old->shape, placed({axes_of(old->shape)})); });
}

void StateEditor::put_in_order() {
  auto& nodes = graph_.body.nodes;
  ranks_.resize(nodes.size(), SIZE_MAX);
  std::multimap<size_t, std::unique_ptr<Node>> ranked;
  for (auto&& [rank, node] : llvm::zip(ranks_, nodes)) ranked.emplace(rank, std::move(node));
  llvm::move(llvm::make_second_range(ranked), nodes.begin());
}

void StateEditor::remove_replaced_states() {
  replace_uses(graph_.body, replacements_);
  remove_ports(graph_.input_names, graph_.body.arguments, inputs_gone_);
  remove_ports(graph_.output_names, graph_.body.results, outputs_gone_);
  std::erase_if(graph_.states, [&](const State& state) { return inputs_gone_.contains(state.input); });
  erase_nodes(graph_.body, dead_nodes(graph_));
  if (Lineage* lineage = Lineage::current()) lineage->pruned(graph_);
}

void StateEditor::commit() {
  put_in_order();
  if (!inputs_gone_.empty()) remove_replaced_states();
}

}  // namespace ingot
