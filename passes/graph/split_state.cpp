// Exporters pack the states of many layers into one tensor. Apart, each can be updated where it is, become a ring, and
// have the layout that suits its layer.
#include <algorithm>

#include "passes/graph/rewrite.h"
#include "passes/graph/states.h"
#include "passes/passes.h"
#include "passes/rewrites.h"

namespace ingot {
namespace {

class Splitter {
 public:
  Splitter(Graph& graph, StateEditor& editor, State state)
      : graph_(graph),
        editor_(editor),
        state_(std::move(state)),
        before_(editor.before(state_)),
        after_(editor.after(state_)),
        tracer_(editor.readers(), before_),
        pieces_(Tracer().trace(after_).pieces()) {}

  bool run() {
    const std::vector<Mosaic> reads = pieces_.size() > 1 ? pieces_read() : std::vector<Mosaic>{};
    for (int axis = 0; axis < before_->rank(); ++axis) {
      const Ints cuts = cuts_along(axis, reads);
      if (cuts.size() < 3) continue;
      if (!admit_rewrite("splits a state", {state_.origin()})) return false;
      split(axis, cuts);
      return true;
    }
    const std::optional<Shape> shape = is_static(before_->shape) ? better_shape() : std::nullopt;
    if (!shape || !admit_rewrite("reshapes a state", {state_.origin()})) return false;
    reshape(*shape);
    return true;
  }

 private:
  // Whether it is computed with, or leaves the graph by another way than as the next value.
  bool is_used(Value carrier) const {
    const auto computes = [&](const Node* node) {
      return node->results.size() != 1 || !tracer_.carries(node->result());
    };
    return editor_.readers().results_of(carrier) > (carrier == after_ ? 1 : 0) ||
           std::ranges::any_of(editor_.readers().of(carrier), computes);
  }

  std::vector<Mosaic> pieces_read() {
    std::vector<Mosaic> reads;
    for (const Value value : tracer_.carriers()) {
      if (!is_used(value)) continue;
      std::ranges::copy_if(tracer_.trace(value).pieces(), std::back_inserter(reads),
                           [&](const Mosaic& piece) { return piece.source == before_; });
    }
    return reads;
  }

  // The edges of the next value's pieces that no reader spans and no element crosses, with both ends of the axis.
  Ints cuts_along(int axis, const std::vector<Mosaic>& reads) const {
    if (!before_->shape[axis].is_constant()) return {};
    std::set<int64_t> cuts = {0, before_->shape[axis].constant()};
    for (const Mosaic& piece : pieces_) {
      if (piece.start[axis].is_constant()) cuts.insert(piece.start[axis].constant());
    }
    const auto keep_together = [&](Interval span) {
      cuts.erase(cuts.upper_bound(span.lo), cuts.upper_bound(std::max(span.lo, span.hi)));
    };
    for (const Mosaic& read : reads) keep_together(read.access.index[axis].range());
    for (const Mosaic& piece : pieces_) {
      if (piece.source != before_ || piece.access.index[axis] == piece.position()[axis]) continue;
      const Interval from = piece.access.index[axis].range(), to = piece.position()[axis].range();
      keep_together({std::min(from.lo, to.lo), std::max(from.hi, to.hi)});
    }
    cuts.insert({0, before_->shape[axis].constant()});
    return {cuts.begin(), cuts.end()};
  }

  void split(int axis, const Ints& cuts) {
    Builder b(graph_.body);
    Values parts;
    for (size_t k = 0; k + 1 < cuts.size(); ++k) {
      Shape shape = before_->shape;
      shape[axis] = cuts[k + 1] - cuts[k];
      Shape index = axes_of(shape);
      index[axis] = index[axis] + cuts[k];
      const State part = add_part(graph_, state_, State::Form::Plain, shape, index);
      b.sources = after_->node->sources;
      graph_.set_output(part.output, tracer_.trace_rows(after_, axis, cuts[k], shape[axis]).build(b));
      parts.push_back(graph_.input(part.input));
    }
    editor_.replace(state_, 0, [&](Builder& first) { return first.concat(parts, axis); });
  }

  // A history that is stored flat has its old and new rows interleaved. They come apart once the state has the axes
  // that its update sees.
  std::optional<Shape> unflattened(const Atom& atom) const {
    if (atom.kind != Atom::Kind::Mod || !atom.right.is_constant() || before_->rank() == kMaxRank) return {};
    for (int axis = 0; axis < before_->rank(); ++axis) {
      const int64_t extent = before_->shape[axis].constant(), inner = atom.right.constant();
      if (atom.left.stride(cat('i', axis)) != 1 || extent % inner != 0 || extent == inner) continue;
      Shape shape = before_->shape;
      shape[axis] = inner;
      shape.insert(shape.begin() + axis, extent / inner);
      return shape;
    }
    return {};
  }

  std::optional<Shape> better_shape() {
    // In the shape in which it is computed, the next value can be stored straight into the state.
    const Mosaic& first = pieces_[0];
    const Shape& computed = first.source->shape;
    if (pieces_.size() == 1 && computed != first.shape && !tracer_.carries(first.source) &&
        element_count(computed) == element_count(first.shape) &&
        flatten(first.access.index, computed) == flatten(axes_of(first.shape), first.shape)) {
      return computed;
    }
    std::optional<Shape> shape;
    for (const Mosaic& piece : pieces_) {
      if (piece.source == before_ || piece.access.complexity() == 0 || !tracer_.carries(piece.source)) continue;
      for (const IndexExpr& position : piece.access.index)
        position.for_each_atom([&](const Atom& atom) { shape = shape ? shape : unflattened(atom); });
    }
    return shape;
  }

  void reshape(const Shape& shape) {
    const State part =
        add_part(graph_, state_, State::Form::Plain, shape, unflatten(flatten(axes_of(shape), shape), before_->shape));
    graph_.set_output(part.output, Builder(graph_.body).reshape(after_, shape));
    editor_.replace(state_, 0, [&](Builder& first) { return first.reshape(graph_.input(part.input), before_->shape); });
  }

  Graph& graph_;
  StateEditor& editor_;
  const State state_;
  const Value before_, after_;
  Tracer tracer_;
  const std::vector<Mosaic> pieces_;
};

}  // namespace

void split_state(Graph& graph) {
  // Each round cuts along one more axis, or changes a shape.
  bool again = !graph.states.empty();
  for (int round = 0; round < kMaxRank && std::exchange(again, false); ++round) {
    StateEditor editor(graph);
    for (const State& state : std::vector(graph.states))
      again = (state.form == State::Form::Plain && Splitter(graph, editor, state).run()) || again;
    editor.commit();
    if (again) simplify_views(graph);
  }
}

}  // namespace ingot
