#include "frontend/stream/step_graph.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/ops/array.h"
#include "frontend/stream/copier.h"
#include "frontend/stream/past.h"
#include "ir/uses.h"

namespace ingot::frontend {
namespace {

using Kind = Signal::Kind;

class StepBuilder : private WindowBuilder {
 public:
  StepBuilder(Graph& graph, const Timeline& timeline, const Names& states, Pasts* pasts)
      : WindowBuilder(graph.body), graph_(graph), timeline_(timeline), pasts_(pasts) {
    for (const auto& [name, argument] : llvm::zip(timeline.graph().input_names, timeline.graph().body.arguments)) {
      if (states.contains(name)) from_states_.insert(argument.get());
    }
    for (const auto& node : timeline.graph().body.nodes) {
      if (llvm::none_of(outer_values(*node), [&](Value x) { return from_states_.contains(x); })) continue;
      for (const Value result : node->result_values()) from_states_.insert(result);
    }
  }

  void run() {
    const Graph& offline = timeline_.graph();
    add_inputs();
    graph_.body.results.resize(offline.body.results.size());
    for (const auto& node : offline.body.nodes) {
      if (node->op == Op::Symbol) copy(*node);
    }
    for (const Signal& signal : timeline_.signals()) {
      if (!signal.is_built_when_read() && signal.kind != Kind::Input && signal.kind != Kind::Shift) add(signal);
    }
    for (const auto& [k, name] : llvm::enumerate(offline.output_names)) {
      const Signal* signal = timeline_.output(k);
      graph_.body.results[k] = signal != nullptr ? newest_.at(signal) : timeless(offline.body.results[k]);
      if (signal != nullptr) graph_.streams.outputs[name] = {signal->track.axis, signal->delay};
    }
    if (count_ != nullptr) count_steps();
  }

 private:
  void add_inputs() {
    const auto& signals = timeline_.signals();
    for (const auto& [name, argument] : llvm::zip(timeline_.graph().input_names, timeline_.graph().body.arguments)) {
      const Value input = argument.get();
      const auto signal = std::ranges::find(signals, input, &Signal::value);
      if (signal == signals.end()) {
        copier_.values[input] = graph_.body.add_argument(*input);
        continue;
      }
      newest_[&*signal] = graph_.body.add_argument({input->dtype, step_shape(*signal)});
      graph_.streams.inputs[name] = {signal->track.axis};
      input_names_[input] = name;
    }
  }

  static Shape step_shape(const Signal& signal) {
    return signal.track.with_length(signal.value->shape, signal.track.rate);
  }

  void add(const Signal& signal) {
    const Node* node = signal.maker != nullptr ? signal.maker : signal.value->node;
    b_.sources = node != nullptr ? node->sources : std::vector<std::string>{};
    if (signal.maker == nullptr) {
      newest_[&signal] =
          signal.kind == Kind::Running ? running(signal) : build(signal, -signal.delay, signal.track.rate);
      return;
    }
    if (made_.insert(signal.maker).second) signal.kind == Kind::Frames ? add_frames(signal) : add_recurrence(signal);
    if (signal.value->node == signal.maker) newest_[&signal] = copier_.values.at(signal.value);
  }

  /// Gives the state, and its next value's name.
  std::pair<Value, std::string> add_state(Value after, const char* role, const Type& type, const Tensor& start) {
    const std::string owner = input_names_.contains(after)                              ? input_names_.at(after)
                              : after->node != nullptr && !after->node->sources.empty() ? after->node->sources.back()
                                                                                        : "stream";
    const Value state = graph_.add_state(cat(owner, "_", role), type, start);
    return {state, graph_.states.back().output};
  }

  Window streamed_window(const Signal& signal, Interval span) override {
    const Value newest = newest_.at(&signal);
    if (span.lo >= -signal.delay) return {newest, -signal.delay};
    Window& line = lines_[&signal];
    if (line.value != nullptr) return line;
    const Track& track = signal.track;
    const auto [state, next] =
        add_state(signal.value, "history", {newest->dtype, track.with_length(newest->shape, signal.history)},
                  pasts_ != nullptr ? pasts_->history_of(signal) : Tensor(newest->dtype, {}));
    line = {join_positions(b_, state, newest, track), -signal.delay - signal.history};
    graph_.set_output(next, cut(b_, line, track, line.first + track.rate, signal.history));
    return line;
  }

  void copy(const Node& node) {
    for (const Value operand : outer_values(node)) timeless(operand);
    copier_.copy(b_, node);
  }

  Value timeless(Value value) override {
    if (copier_.values.contains(value)) return copier_.values.at(value);
    // A number that is taken from a shape must not bring the signal's length along.
    if (value->rank() <= 1 && max_elements(value->shape) <= kMaxRank && timeline_.constants().is_constant(value)) {
      Node constant{{.op = Op::Const, .tensor = *timeline_.constants().value_of(value)}};
      constant.sources = value->node->sources;
      return copier_.values[value] = b_.append(std::move(constant), {*value}).result();
    }
    copy(*value->node);
    return copier_.values.at(value);
  }

  // It would take centuries to overflow.
  Value step_count() override {
    if (count_ == nullptr) count_ = graph_.add_state("step_count", {DType::I64}, {DType::I64, {}});
    return count_;
  }

  IndexExpr step_up_to(int64_t most) override {
    IndexExpr step = IndexExpr::variable(cat("$step_to_", most), {0, most});
    if (limits_.insert(most).second) {
      Builder b(prologue_);
      b.sources = b_.sources;
      const Value limited = b.map(ScalarOp::Min, {step_count(), b.scalar(DType::I64, static_cast<double>(most))});
      b.append({{.op = Op::Symbol, .symbol = step.name(), .range = {0, most}}, {limited}}, {});
    }
    return step;
  }

  /// Symbols come first, as no state is updated in place before a check that may fail.
  void count_steps() {
    auto& nodes = graph_.body.nodes;
    nodes.insert(nodes.begin(), std::move_iterator(prologue_.nodes.begin()), std::move_iterator(prologue_.nodes.end()));
    b_.sources.clear();
    std::ranges::replace(graph_.body.results, count_, b_.add(count_, b_.like(count_, 1)));
  }

  /// Starting from the total so far keeps the offline order of the sums.
  Value running(const Signal& signal) {
    const Node& node = *signal.value->node;
    const int64_t rate = signal.track.rate;
    const Value x = aligned(signal.reads[0], -signal.delay, rate);
    const auto [total, next] = add_state(signal.value, "total", {x->dtype, signal.track.with_length(x->shape, 1)},
                                         identity_of(node.scalar, x->dtype));
    const Value all = b_.cumulate(node.scalar, b_.concat({total, x}, node.axis), node.axis);
    graph_.set_output(next, b_.slice(all, node.axis, rate, 1));
    return b_.slice(all, node.axis, 1, rate);
  }

  void add_frames(const Signal& signal) {
    const Track& track = signal.track;
    Copier copier{.resized = {{track.blocks * signal.length(), track.blocks * track.rate}}};
    for (const Read& read : signal.reads) copier.values[read.value] = aligned(read, -signal.delay, track.rate);
    copier.copy(b_, *signal.maker);
    for (const Value result : signal.maker->result_values()) copier_.values[result] = copier.values.at(result);
  }

  /// A loop's carried value as this step starts, and the name of its next value, unless --state carries it.
  std::pair<Value, std::string> carried_state(Value result, Value initial) {
    if (from_states_.contains(initial)) return {timeless(initial), ""};
    if (const std::optional<Tensor> start = timeline_.constants().value_of(initial))
      return add_state(result, "state", *initial, compacted(*start));
    const auto [state, next] = add_state(result, "state", *initial, {initial->dtype, {}});
    const Value count = step_count();
    return {b_.select(b_.map(ScalarOp::Equal, {count, b_.like(count, 0)}), timeless(initial), state), next};
  }

  void add_recurrence(const Signal& signal) {
    const Node& loop = *signal.maker;
    const Region& body = loop.regions[0];
    const int64_t rate = signal.track.rate;
    Node made{{.op = Op::Loop, .extents = {rate}, .symbol = loop.symbol}, {}, std::vector<Region>(1)};
    std::vector<std::string> next_names;
    for (size_t k = 0; k < loop.inputs.size(); ++k) {
      const auto [state, next] = carried_state(loop.result(k), loop.inputs[k]);
      made.inputs.push_back(state);
      next_names.push_back(next);
    }

    Builder inner(made.regions[0], b_);
    inner.sources = loop.sources;
    const IndexExpr trip = counter(loop.symbol, rate);
    Copier copier;
    for (const auto& [pick, read] : llvm::zip(signal.picks, signal.reads))
      copier.values[pick->result()] = Array(inner, aligned(read, -signal.delay, rate)).pick(0, trip).value();
    for (const Read& read : llvm::drop_begin(signal.reads, signal.picks.size()))
      copier.values[read.value] = timeless(read.value);
    copier.copy_arguments(inner, body);
    copier.copy_nodes(inner, body);
    Values& results = inner.region().results = copier.copies_of(body.results);
    if (signal.delay > 0) {
      // The state waits for position 0.
      const Value position = inner.iota(DType::I32, {}, position_at(signal.track, -signal.delay, 0) + trip);
      const Value early = inner.map(ScalarOp::Less, {position, inner.like(position, 0)});
      for (const auto& [result, before] : llvm::zip(results, inner.region().arguments))
        result = inner.select(early, before.get(), result);
    }

    std::vector<Type> types;
    for (const auto& [k, result] : llvm::enumerate(results))
      types.push_back({result->dtype, k < next_names.size() ? result->shape : joined({{rate}, result->shape})});
    const Node& appended = b_.append(std::move(made), types);
    for (size_t k = 0; k < types.size(); ++k) copier_.values[loop.result(k)] = appended.result(k);
    for (const auto& [k, next] : llvm::enumerate(next_names)) {
      if (!next.empty()) graph_.set_output(next, appended.result(k));
    }
  }

  Graph& graph_;
  const Timeline& timeline_;
  Pasts* pasts_;
  Copier copier_;
  std::unordered_map<const Signal*, Value> newest_;
  std::unordered_map<const Signal*, Window> lines_;
  std::unordered_map<Value, std::string> input_names_;
  std::unordered_set<Value> from_states_;
  std::set<const Node*> made_;
  std::set<int64_t> limits_;
  Value count_ = nullptr;
  Region prologue_;
};

}  // namespace

Graph step_graph(const Timeline& timeline, const Names& states, bool with_starts) {
  Graph graph = with_same_ports(timeline.graph());
  Region scratch;
  Pasts pasts(timeline, scratch);
  StepBuilder(graph, timeline, states, with_starts ? &pasts : nullptr).run();
  erase_nodes(graph.body, dead_nodes(graph));
  return graph;
}

}  // namespace ingot::frontend
