#include "frontend/stream/timeline.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/ops/array.h"
#include "frontend/stream/frames.h"
#include "frontend/stream/patterns.h"
#include "ir/uses.h"

namespace ingot::frontend {
namespace {

using Kind = Signal::Kind;

/// The views in a loop's body that read what is outside it at a place that the trip decides.
std::vector<const Node*> picks_of(const Node& loop) {
  const Values outer = outer_values(loop);
  std::vector<const Node*> picks;
  for_each_node(loop.regions[0], [&](const Node& node) {
    if (node.op == Op::View && llvm::is_contained(outer, node.inputs[0]) && symbols_used(node) == Names{loop.symbol})
      picks.push_back(&node);
  });
  return picks;
}

/// The outer values that a loop reads other than through its picks.
Values read_whole(const Node& loop, const std::vector<const Node*>& picks) {
  Values read = loop.inputs;
  llvm::append_range(read, loop.regions[0].results);
  for_each_node(loop.regions[0], [&](const Node& node) {
    if (llvm::is_contained(picks, &node)) return;
    require(!symbols_used(node).contains(loop.symbol), "depends on the number of its trip, as with sequence lengths");
    llvm::append_range(read, node.inputs);
    for (const Region& region : node.regions) llvm::append_range(read, region.results);
  });
  Values outer = outer_values(loop);
  std::erase_if(outer, [&](Value value) { return !llvm::is_contained(read, value); });
  return outer;
}

/// Whether the signal is its operand, but for where it starts and ends.
bool is_shift(const Signal& signal) {
  const Read& read = signal.reads[0];
  if (signal.value->node->op != Op::View || read.signal == nullptr || read.signal->track != signal.track) return false;
  const Shape shape = signal.track.with_length(signal.value->shape, 1);
  return signal.track.with_length(read.value->shape, 1) == shape &&
         (read.position.exact - position_variable()).is_constant() &&
         read.access == Access{replaced(axes_of(shape), signal.track.axis, block_variable(signal.track))};
}

/// A cast of 8 or 16 bits, or after that a cast, a zero point or a scale.
bool is_widening(const Signal& signal, Constants& constants) {
  const Node& node = *signal.value->node;
  const Signal* operand = signal.reads[0].signal;
  if (node.op != Op::Map || operand == nullptr || operand->generated) return false;
  const DType from = operand->value->dtype;
  const bool goes_on = operand->kind == Kind::Widening;
  if (node.scalar == ScalarOp::Cast)
    return size_of(signal.value->dtype) >= 4 && (goes_on || (is_integer(from) && size_of(from) <= 2));
  return goes_on && (node.scalar == ScalarOp::Sub || node.scalar == ScalarOp::Mul) &&
         constants.is_constant(node.inputs[1]);
}

/// Whether all of a tensor is stored in the model, so that it is the same at any length.
bool is_stored(Value value) {
  const Node* node = value->node;
  if (node == nullptr || (node->op != Op::Const && node->op != Op::Map && node->op != Op::View)) return false;
  if (node->op == Op::View && max_elements(value->shape) != max_elements(node->inputs[0]->shape)) return false;
  return llvm::all_of(node->inputs, is_stored);
}

}  // namespace

std::string describe(const Node& node) {
  return node.sources.empty() ? cat("a `", name_of(node.op), "` node") : cat("node '", node.sources.back(), "'");
}

Timeline::Timeline(const Graph& graph, const std::map<std::string, Track>& inputs) : graph_(graph) {
  for (const auto& [name, track] : inputs)
    streamed_[graph.input(name)] = &add({.kind = Kind::Input, .value = graph.input(name), .track = track}, 0);
  for (const auto& node : graph.body.nodes) {
    b_.sources = node->sources;
    if (note_first_position(*node)) continue;
    const auto pads = [&](Value x) { return streamed(x) != nullptr && streamed(x)->track.axis == node->axis; };
    Values operands = outer_values(*node);
    if (node->op == Op::Concat && llvm::any_of(node->inputs, pads))
      operands.assign(llvm::find_if(node->inputs, pads), node->inputs.end());
    refuse_first_positions(operands);
    try {
      follow(*node);
    } catch (const NeedsLongerHop& need) {
      throw NeedsLongerHop(cat(describe(*node), " ", need.what()), need.factor);
    } catch (const Error& error) {
      fail(describe(*node), " ", error.what());
    }
  }
  refuse_first_positions(graph.body.results);
  for (const Value result : graph.body.results) {
    Signal*& output = outputs_.emplace_back(streamed(result));
    if (output == nullptr) continue;
    if (output->track.blocks > 1) fail(describe(*result->node), " gives an output whose positions are not in order");
    Signal signal{.kind = Kind::Output, .value = result, .track = output->track};
    read_aligned(signal, result, signal.track.axis);
    output = &add(std::move(signal), 0);
  }
}

bool Timeline::note_first_position(const Node& node) {
  if (node.op != Op::View || !node.accesses[0].guard.empty()) return false;
  const Value x = node.inputs[0];
  if (const auto first = firsts_.find(x); first != firsts_.end()) {
    const auto& [taker, source, access] = first->second;
    return firsts_.emplace(node.result(), First{taker, source, compose(node.accesses[0], access)}).second;
  }
  return streamed(x) != nullptr && node.accesses[0].index[streamed(x)->track.axis] == 0 &&
         firsts_.emplace(node.result(), First{&node, x, node.accesses[0]}).second;
}

void Timeline::refuse_first_positions(const Values& values) const {
  for (const Value value : values) {
    if (firsts_.contains(value)) fail(describe(*firsts_.at(value).taker), " takes a fixed position of the axis");
  }
}

void Timeline::follow(const Node& node) {
  const Values operands = outer_values(node);
  const auto first = llvm::find_if(operands, [&](Value x) { return streamed(x); });
  if (first == operands.end()) {
    const auto summary = llvm::find_if(operands, [&](Value x) { return summaries_.contains(x); });
    if (summary == operands.end()) return;
    require(node.op != Op::Symbol, "takes a size from the last state of ", describe(*summaries_.at(*summary)));
    for (const Value result : node.result_values()) summaries_[result] = summaries_.at(*summary);
    return;
  }
  if (node.op == Op::Loop) {
    const std::vector<const Node*> picks = picks_of(node);
    const auto moves_along = [&](const Node* pick) {
      const Signal* signal = streamed(pick->inputs[0]);
      return signal != nullptr && pick->accesses[0].index[signal->track.axis].uses(node.symbol);
    };
    if (llvm::any_of(picks, moves_along)) return follow_recurrence(node, picks);
  }
  require_separate_elements(node);
  if (!node.regions.empty() || node.op == Op::Scatter) return follow_frames(node, *streamed(*first));
  require(node.op != Op::Symbol && is_static(node.result()->shape), "takes a size from the signal's values");
  if (node.op == Op::Cumulate && node.axis == streamed(*first)->track.axis) return follow_running(node);
  const Value other = respell(node);
  if (other != nullptr) follow(*other->node);
  streamed_[node.result()] = other != nullptr ? streamed(other) : &follow_plain(node, track_of(node));
}

Signal& Timeline::follow_plain(const Node& node, const Track& track) {
  const Value result = node.result();
  require_separate_elements(node);
  require(node.op != Op::Sort || track.axis != result->rank() - 1, "sorts along the axis");
  Signal signal{.value = result, .track = track, .known_past = symbols_used(node).empty()};
  for (const auto& [k, operand] : llvm::enumerate(node.inputs)) {
    if (k < node.accesses.size()) {
      read_through(signal, operand, node.accesses[k]);
    } else {
      read_aligned(signal, operand, track.axis - (result->rank() - operand->rank()));
    }
  }
  if (is_shift(signal)) signal.kind = Kind::Shift;
  if (is_widening(signal, constants_)) signal.kind = Kind::Widening;
  return add(std::move(signal));
}

void Timeline::follow_running(const Node& node) {
  const Value x = node.inputs[0];
  Signal signal{.kind = Kind::Running, .value = node.result(), .track = streamed(x)->track, .known_past = false};
  require(signal.track.blocks == 1, "runs on from the end of one signal into the start of another");
  read_aligned(signal, x, node.axis);
  mask(signal.reads[0], signal.reads[0].position.exact.offset(), identity_of(node.scalar, x->dtype));
  streamed_[node.result()] = &add(std::move(signal));
}

void Timeline::follow_recurrence(const Node& node, const std::vector<const Node*>& picks) {
  require(!node.conditional && node.extents[0].is_constant(), "may stop before the end of the signal");
  Signal signal{.kind = Kind::Recurrence, .known_past = false, .maker = &node, .picks = picks};
  // What the body picks on all trips together is a signal like any other.
  Values stacks;
  for (const Node* pick : picks) {
    const Shape shape = joined({node.extents, pick->result()->shape});
    const Shape axes = axes_of(shape);
    const Access access = pick->accesses[0].substitute(ingot::bind('i', part(axes, 1), {{node.symbol, axes[0]}}));
    follow(*stacks.emplace_back(b_.view(pick->inputs[0], shape, access, pick->tensor))->node);
    if (streamed(stacks.back()) != nullptr) signal.track.rate = streamed(stacks.back())->track.rate;
  }
  for (const Value stack : stacks) read_aligned(signal, stack, 0);
  for (const Value operand : read_whole(node, picks)) {
    require(streamed(operand) == nullptr, "reads the whole signal on every trip");
    add_read(signal, {operand});
  }

  // A loop that gathers nothing still has to run, so its first stack stands in for a result.
  const size_t carried = node.inputs.size();
  for (size_t k = 0; k < carried; ++k) summaries_[node.result(k)] = &node;
  for (size_t k = carried; k < std::max(node.results.size(), carried + 1); ++k) {
    signal.value = k < node.results.size() ? node.result(k) : stacks[0];
    Signal& added = add(signal);
    if (k < node.results.size()) streamed_[signal.value] = &added;
  }
}

void Timeline::follow_frames(const Node& node, const Signal& first) {
  const IndexExpr size = first.track.blocks * first.length();
  Signal signal{.kind = Kind::Frames, .track = first.track, .known_past = false, .maker = &node};
  require_separate_frames(node, size);
  for (const Value operand : outer_values(node))
    read_aligned(signal, operand, axis_of_size(operand->shape, size).value_or(-1));
  for (const Value result : node.result_values()) {
    const std::optional<int> axis = axis_of_size(result->shape, size);
    require(axis.has_value(), "gives a result that does not run along the axis");
    signal.value = result;
    signal.track.axis = *axis;
    streamed_[result] = &add(signal);
  }
}

/// The same value from nodes that are easier to follow, or null.
Value Timeline::respell(const Node& node) {
  const Signal* first = streamed(node.inputs[0]);
  const auto runs_along = [&](Value x) { return streamed(x) != nullptr && streamed(x)->track.axis == node.axis; };
  if (node.op == Op::Concat && llvm::any_of(node.inputs, runs_along)) return respell_concat(node);
  if (node.op == Op::Roll) return b_.view(node.inputs[0], node.result()->shape, *view_access(node));
  if (node.op == Op::Gather && first != nullptr) {
    for (size_t k = 0; k < node.extents.size(); ++k) {
      if (node.accesses[0].index[first->track.axis].uses(cat('g', k))) return respell_gather(node);
    }
  }
  return look_through_edges(node);
}

/// What follows the signal never comes, and what goes before it is padding.
Value Timeline::respell_concat(const Node& node) {
  const auto is_streamed = [&](Value x) { return streamed(x) != nullptr; };
  const auto x = llvm::find_if(node.inputs, is_streamed);
  require(llvm::count_if(node.inputs, is_streamed) == 1 && streamed(*x)->track.blocks == 1,
          "puts one signal after the end of another");
  const Shape& shape = node.result()->shape;
  const Values parts(node.inputs.begin(), x);
  Value prefix = parts.empty() ? nullptr : b_.concat(parts, node.axis);
  const IndexExpr before = prefix != nullptr ? prefix->shape[node.axis] : 0;
  const IndexExpr position = axes_of(shape)[node.axis];
  Access access{replaced(axes_of(shape), node.axis, position - before)};
  access.keep_within(position - before, (*x)->shape[node.axis]);
  if (before == 0) return b_.view(*x, shape, access);
  const std::optional<Tensor> known = constants_.value_of(prefix);
  if (known && known->is_uniform()) return b_.view(*x, shape, access, known->element(0));

  if (llvm::any_of(parts, [&](Value part) { return firsts_.contains(part); })) {
    prefix = spread_first_position(node, parts, before);
    // This is padding with the edge, unless the position comes from elsewhere.
    const Access edge{replaced(axes_of(shape), node.axis, clamp(position - before, 0, (*x)->shape[node.axis] - 1))};
    if (prefix->node->inputs[0] == *x && prefix->node->accesses[0] == edge && x + 1 == node.inputs.end()) return prefix;
    follow(*prefix->node);
  } else {
    prefix = b_.view(prefix, shape, {replaced(axes_of(shape), node.axis, min(position, before - 1))});
  }
  const Value padded = b_.view(*x, shape, access);
  follow(*padded->node);
  const Value started =
      b_.view(b_.scalar(DType::Bool, 1), replaced(Shape(shape.size(), 1), node.axis, shape[node.axis]),
              {{}, {position - before}});
  return b_.select(started, padded, prefix);
}

/// A signal that starts with the prefix of a concat, which repeats position 0 of some signal.
Value Timeline::spread_first_position(const Node& node, const Values& prefix, const IndexExpr& before) {
  const auto first = firsts_.find(prefix[0]);
  const auto is_alike = [&](Value part) {
    const auto other = firsts_.find(part);
    return other != firsts_.end() && other->second.source == first->second.source &&
           other->second.access == first->second.access && !other->second.access.uses(cat('i', node.axis));
  };
  require(llvm::all_of(prefix, is_alike), "joins a fixed position of the axis with other padding");
  auto [taker, source, access] = first->second;
  const Signal& signal = *streamed(source);
  require(signal.track.blocks == 1, "takes a fixed position of the axis");
  const Shape& shape = node.result()->shape;
  access.index[signal.track.axis] = clamp(axes_of(shape)[node.axis] - before, 0, signal.length() - 1);
  return b_.view(source, shape, access);
}

Value Timeline::respell_gather(const Node& node) {
  const Shape& shape = node.result()->shape;
  const Value subscripts = node.inputs[1];
  require(node.extents.size() == 1 && constants_.is_constant(subscripts), "picks positions along the axis by data");
  require(max_elements(subscripts->shape) > 1, "takes a fixed position of the axis");
  const std::optional<IndexExpr> formula = is_stored(subscripts) ? find_formula(*constants_.value_of(subscripts), shape)
                                                                 : formulas_.whole(subscripts, shape);
  require(formula.has_value(), "picks positions that do not move forward along the axis at an even pace");
  return b_.view(node.inputs[0], shape, node.accesses[0].substitute({{"g0", *formula}}));
}

/// Padding that repeats the edge cannot run ahead of its signal as zeros do, so a window reads through it instead.
Value Timeline::look_through_edges(const Node& node) {
  for (size_t k = 0; k < node.accesses.size(); ++k) {
    const Signal* signal = streamed(node.inputs[k]);
    const bool is_joined = signal != nullptr && made_by(node.inputs[k], Op::Concat) != nullptr;
    const Node* view = made_by(is_joined ? signal->value : node.inputs[k], Op::View);
    if (view == nullptr || signal == nullptr || !signal->reads[0].position.has_start()) continue;
    if (!view->accesses[0].guard.empty() || !node.accesses[k].guard.empty()) continue;
    Node composed{node, node.inputs};
    composed.inputs[k] = view->inputs[0];
    composed.accesses[k] = compose(node.accesses[k], view->accesses[0]);
    return b_.append(std::move(composed), {*node.result()}).result();
  }
  return nullptr;
}

}  // namespace ingot::frontend
