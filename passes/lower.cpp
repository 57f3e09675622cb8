#include <algorithm>
#include <cmath>
#include <ranges>

#include "ir/extern.h"
#include "ir/port_index.h"
#include "passes/graph/rewrite.h"
#include "passes/index_bounds.h"
#include "passes/lineage.h"
#include "passes/passes.h"
#include "passes/scatters.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

// Whether some index mixes the result's axes with reduced ones.
bool has_window(const Access& access) {
  return std::ranges::any_of(access.index, [](const IndexExpr& position) {
    const Names names = position.axes();
    return !names.empty() && names.begin()->starts_with('i') && names.rbegin()->starts_with('r');
  });
}

KernelKind contraction_kind(const Node& node) {
  if (!has_window(node.accesses[0]) && !has_window(node.accesses[1])) return KernelKind::Matmul;
  const bool mixes_channels = std::ranges::any_of(make_axes('i', node.result()->shape), [&](const Axis& axis) {
    return node.accesses[1].uses(axis.name) &&
           node.accesses[0].index.end() == std::ranges::find(node.accesses[0].index, axis.variable());
  });
  return mixes_channels ? KernelKind::Conv : KernelKind::Depthwise;
}

class Lowering {
 public:
  Lowering(const Graph& graph, bool external_weights)
      : graph_(graph),
        external_weights_(external_weights),
        dead_(dead_nodes(graph)),
        last_readers_(last_readers(graph)) {}

  Program run() {
    const Region& body = graph_.body;
    program_.sizes = graph_.sizes;
    program_.labels = graph_.labels;
    program_.quantization = graph_.quantization;
    program_.streams = graph_.streams;
    Names kept_inputs, kept_outputs;
    for (const State& state : graph_.states) {
      kept_inputs.insert(state.input);
      kept_outputs.insert(state.output);
    }
    for (const auto& [name, input] : llvm::zip(graph_.input_names, body.arguments))
      add_input(name, input.get(), kept_inputs.contains(name));
    for (size_t k = 0; k < body.results.size(); ++k) {
      if (!kept_outputs.contains(graph_.output_names[k]))
        program_.outputs.push_back(add_result(Storage::Output, graph_.output_names[k], body.results[k]));
    }
    const PortIndex ports(graph_);
    for (const State& state : graph_.states) add_state(state, ports.input(state.input), ports.output(state.output));
    lower(body);
    sources_.clear();
    for (const auto& [position, result] : llvm::enumerate(results_)) {
      const auto [value, id] = result;
      const size_t outputs = program_.outputs.size();  // The states' results follow theirs.
      StateBuffers* state = position < outputs ? nullptr : &program_.states[position - outputs];
      if (state && buffer(value) == state->before) {
        state->after = state->before;
      } else if (buffer(value) != id) {
        copy(value, id);
      }
    }
    if (Lineage* lineage = Lineage::current()) lineage->lowered(graph_, buffers_);
    return std::move(program_);
  }

 private:
  void add_input(const std::string& name, Value input, bool is_state) {
    buffers_[input] = program_.add_buffer({is_state ? Storage::State : Storage::Input, *input, name});
    if (!is_state) program_.inputs.push_back(buffers_[input]);
  }

  int add_result(Storage storage, const std::string& name, Value value) {
    const int id = program_.add_buffer({storage, *value, storage == Storage::Output ? name : ""});
    if (value->node && value->node->op != Op::Const) buffers_.try_emplace(value, id);
    results_.emplace_back(value, id);
    return id;
  }

  void add_state(const State& state, Value before, Value after) {
    program_.states.push_back({state, buffer(before), add_result(Storage::State, state.output, after)});
    if (state.form == State::Form::Length) lengths_.insert(after);
    if (state.start.bytes().find_first_not_of('\0') == llvm::StringRef::npos) return;
    sources_ = {state.origin()};
    begin(KernelKind::Copy, before->shape);
    finish(load_broadcast(Builder(aside_).constant(state.start)), buffer(before), axes_);
    for (Step& step : std::exchange(program_.steps, {})) program_.reset.push_back(std::move(step.kernel));
  }

  int buffer(Value value) {
    const auto [entry, added] = buffers_.try_emplace(value);
    if (!added) return entry->second;
    const Tensor* data = constant_in(value);
    return entry->second =
               program_.add_buffer({data ? Storage::Weight : Storage::Arena, *value, "", data ? *data : Tensor()});
  }

  int rewritten(Value value) {
    const int id = buffer(value);
    program_.buffers[id].rewritten = true;
    return id;
  }

  void begin(KernelKind kind, const Shape& domain) {
    kernel_ = {kind, sources_, make_axes('i', domain)};
    axes_ = axes_of(domain);
  }

  int literal(const Tensor& value) { return kernel_.add({.dtype = value.dtype(), .literal = value}); }

  // Training changes the bias of a lone output, but hardly a scalar, a mask or a neutral element.
  bool is_literal(const Tensor& data) const {
    if (!data.is_uniform()) return false;
    if (!external_weights_ || !is_float(data.dtype()) || data.shape().empty()) return true;
    const double size = std::abs(data.as_double());
    return size == 0 || size == 1 || !std::isfinite(size);
  }

  int load(Value value, const Access& access, const std::optional<Tensor>& fill = {},
           std::vector<int> subscripts = {}) {
    const Tensor outside = fill && !access.guard.empty() ? *fill : Tensor(value->dtype, {});
    if (max_elements(value->shape) == 0) return literal(outside);
    const Tensor* data = constant_in(value);
    if (data && is_literal(*data) && access.guard.empty() && subscripts.empty()) return literal(data->element(0));
    return kernel_.add(
        {Kind::Load, value->dtype, ScalarOp::Add, std::move(subscripts), buffer(value), access, outside});
  }

  int load_broadcast(Value value) { return load(value, {broadcast_index(axes_, value->shape)}); }

  void finish(int value, int to, const Shape& index, std::vector<int> subscripts = {}, Step step = {}) {
    if (max_points(kernel_.axes) == 0) return;
    subscripts.insert(subscripts.begin(), value);
    kernel_.compact(kernel_.add({Kind::Store, kernel_.terms[value].dtype, ScalarOp::Add, subscripts, to, {index}}));
    step.kernel = std::move(kernel_);
    program_.steps.push_back(std::move(step));
  }

  // Copies a value into a buffer, at the index that `place` makes of its own.
  void copy(Value from, int to, const std::function<void(Shape&)>& place = [](Shape&) {}) {
    begin(KernelKind::Copy, from->shape);
    Shape index = axes_;
    place(index);
    finish(load_broadcast(from), to, index);
  }

  int reduction(const Node& node, int operand) {
    if (max_elements(node.extents) == 0 || element_count(node.extents) == 1) kernel_.kind = KernelKind::Map;
    if (max_elements(node.extents) == 0) return literal(identity_of(node.scalar, node.result()->dtype));
    const std::vector<Axis> axes = make_axes('r', node.extents);
    if (axes.empty()) return operand;
    return kernel_.add(
        {.kind = Kind::Reduce, .dtype = node.result()->dtype, .op = node.scalar, .operands = {operand}, .axes = axes});
  }

  std::vector<int> subscripts(const Node& node) {
    std::vector<int> terms;
    for (size_t k = 0; k < node.extents.size(); ++k) {
      const Value indices = node.inputs[node.inputs.size() - node.extents.size() + k];
      const int index = load_broadcast(indices);
      require(node.extents[k] != 0 || max_points(kernel_.axes) == 0, "an empty axis cannot be indexed, in ",
              join(node.sources));
      terms.push_back(kernel_.add({.kind = Kind::Subscript,
                                   .dtype = DType::I64,
                                   .operands = {index},
                                   .axes = {{cat('g', k), node.extents[k]}},
                                   .checked = !all_within(indices, node.extents[k].range().lo)}));
    }
    return terms;
  }

  int element(const Node& node) {
    const DType dtype = node.result()->dtype;
    const auto operand = [&](int k) { return load(node.inputs[k], node.accesses[k]); };
    std::vector<int> operands;
    switch (node.op) {
      case Op::Iota: return kernel_.add({.kind = Kind::Index, .dtype = dtype, .access = {node.indices}});
      case Op::View: kernel_.kind = KernelKind::Copy; return load(node.inputs[0], node.accesses[0], node.tensor);
      case Op::Roll:
        kernel_.kind = KernelKind::Roll;
        return load(node.inputs[0], roll_access(node.result()->shape, node.indices));
      case Op::Gather:
        kernel_.kind = KernelKind::Gather;
        return load(node.inputs[0], node.accesses[0], {}, subscripts(node));
      case Op::Reduce:
        kernel_.kind = has_window(node.accesses[0]) ? KernelKind::Pool : KernelKind::Reduce;
        return reduction(node, load(node.inputs[0], node.accesses[0], identity_of(node.scalar, dtype)));
      case Op::Contract:
        kernel_.kind = contraction_kind(node);
        return reduction(node, kernel_.add({Kind::Map, dtype, ScalarOp::Mul, {operand(0), operand(1)}}));
      default:
        for (const Value input : node.inputs) operands.push_back(load_broadcast(input));
        return kernel_.add({.kind = Kind::Map,
                            .dtype = dtype,
                            .op = node.scalar,
                            .operands = operands,
                            .access = {node.indices},
                            .callee = node.callee});
    }
  }

  void lower_concat(const Node& node) {
    IndexExpr offset;
    for (const Value part : node.inputs) {
      copy(part, buffer(node.result()), [&](Shape& index) { index[node.axis] = index[node.axis] + offset; });
      offset = offset + part->shape[node.axis];
    }
  }

  // State and a loop's carried values have memory of their own, which their last reader may update where it is.
  bool updates_in_place(const Node& scatter) {
    const int from = buffer(scatter.inputs[0]);
    const auto state = std::ranges::find(program_.states, from, &StateBuffers::before);
    if (!last_readers_.contains(&scatter) && !program_.only_gains_rows(from)) return false;
    const auto wanted = buffers_.find(scatter.result());
    if (state == program_.states.end()) return program_.buffers[from].rewritten && wanted == buffers_.end();
    return wanted == buffers_.end() || wanted->second == state->after;
  }

  void lower_scatter(const Node& node) {
    const bool in_place = updates_in_place(node);
    if (in_place) buffers_[node.result()] = buffer(node.inputs[0]);
    const int to = rewritten(node.result());
    if (!in_place) copy(node.inputs[0], to);
    begin(writes_a_block(node) ? KernelKind::Copy : KernelKind::Scatter, node.inputs[1]->shape);
    const std::vector<int> at = subscripts(node);
    int value = load_broadcast(node.inputs[1]);
    if (node.scalar != ScalarOp::Replace) {
      value = kernel_.add(
          {Kind::Map, node.result()->dtype, node.scalar, {load(node.result(), node.accesses[0], {}, at), value}});
    }
    finish(value, to, node.accesses[0].index, at);
  }

  void lower_cumulate(const Node& node) {
    const Value result = node.result();
    const int to = rewritten(result);
    begin(KernelKind::Cumulate, result->shape);
    Access before{axes_};
    before.index[node.axis] = axes_[node.axis] - 1;
    before.keep_if(before.index[node.axis]);
    const int sum = load(result, before, identity_of(node.scalar, result->dtype));
    finish(kernel_.add({Kind::Map, result->dtype, node.scalar, {sum, load_broadcast(node.inputs[0])}}), to, axes_);
  }

  // The routine goes by the buffers' shapes. The terms only say what it reads and writes, and in which order it sorts.
  void lower_sort(const Node& node) {
    const int from = buffer(node.inputs[0]), to = buffer(node.result());
    program_.buffers[from].pinned = program_.buffers[to].pinned = true;
    begin(KernelKind::Sort, node.result()->shape);
    const Axis along{"r0", node.inputs[0]->shape.back()};
    Access row{axes_};
    row.index.back() = along.variable();
    const int key = kernel_.add({.kind = Kind::Load, .dtype = node.inputs[0]->dtype, .buffer = from, .access = row});
    finish(
        kernel_.add({.kind = Kind::Reduce, .dtype = DType::I64, .op = node.scalar, .operands = {key}, .axes = {along}}),
        to, axes_);
  }

  // The call's indices are the node's, and then all sizes of its tensors, so that the kernel is given their symbols.
  void lower_extern(const Node& node) {
    begin(KernelKind::Extern, {});
    Term call{.kind = Kind::Map, .op = ScalarOp::UserCall, .access = {node.indices}, .callee = node.callee};
    const auto whole = [&](Kind kind, Value value) {
      const int id = max_elements(value->shape) > 0 ? buffer(value) : buffer(aside_.add_argument(*value));
      program_.buffers[id].pinned = true;
      call.access.index.insert(call.access.index.end(), value->shape.begin(), value->shape.end());
      return Term{.kind = kind, .dtype = value->dtype, .buffer = id, .access = {Shape(value->rank())}};
    };
    for (const Value input : node.inputs) call.operands.push_back(kernel_.add(whole(Kind::Load, input)));
    std::vector<Term> stores;
    for (const Value result : node.result_values()) stores.push_back(whole(Kind::Store, result));
    const int made = kernel_.add(call);
    for (Term& store : std::views::reverse(stores)) {
      store.operands = {made};
      kernel_.add(store);
    }
    program_.steps.push_back({.kernel = std::move(kernel_)});
  }

  void lower_symbol(const Node& node) {
    const Value value = node.inputs[0];
    begin(KernelKind::Map, {});
    finish(load(value, {Shape(value->rank())}), program_.add_buffer({Storage::Local, {value->dtype}}), {}, {},
           {.kind = Step::Kind::Symbol,
            .symbol = node.symbol,
            .range = node.range,
            .fills_cache = lengths_.contains(value)});
  }

  void lower_branch(const Node& node) {
    for (const Region& region : node.regions) {
      const bool first = &region == node.regions.data();
      program_.steps.push_back({first ? Step::Kind::If : Step::Kind::Else, {}, first ? buffer(node.inputs[0]) : -1});
      lower(region);
      sources_ = node.sources;
      for (size_t k = 0; k < node.results.size(); ++k) copy(region.results[k], rewritten(node.result(k)));
    }
    program_.steps.push_back({Step::Kind::End});
  }

  void lower_loop(const Node& node) {
    const Region& body = node.regions[0];
    const size_t carried = node.inputs.size();
    for (size_t k = carried; k < node.results.size() && node.conditional; ++k) {
      begin(KernelKind::Map, node.result(k)->shape);
      finish(literal(Tensor(node.result(k)->dtype, {})), rewritten(node.result(k)), axes_);
    }
    for (size_t k = 0; k < carried; ++k)
      copy(node.inputs[k], buffers_[body.arguments[k].get()] = rewritten(node.result(k)));
    program_.steps.push_back(
        {Step::Kind::Loop, {}, node.conditional ? buffer(node.result(0)) : -1, node.symbol, {}, node.extents[0]});
    lower(body);
    sources_ = node.sources;
    for (size_t k = carried; k < node.results.size(); ++k) {
      copy(body.results[k], buffer(node.result(k)),
           [&](Shape& index) { index.insert(index.begin(), counter(node.symbol, node.extents[0])); });
    }
    // Carried values may trade places, so each is set aside before any is overwritten. Fusion removes what it can.
    std::map<size_t, Value> next;
    for (size_t k = 0; k < carried; ++k) {
      if (buffer(body.results[k]) != buffer(node.result(k)))
        copy(body.results[k], buffer(next[k] = aside_.add_argument(*node.result(k))));
    }
    for (const auto& [k, value] : next) copy(value, buffer(node.result(k)));
    program_.steps.push_back({Step::Kind::End});
  }

  void lower(const Node& node) {
    sources_ = node.sources;
    if (node.callee && node.callee->form != Extern::Form::Scalar) return lower_extern(node);
    switch (node.op) {
      case Op::Const: return;
      case Op::Symbol: return lower_symbol(node);
      case Op::Concat: return lower_concat(node);
      case Op::Scatter: return lower_scatter(node);
      case Op::Cumulate: return lower_cumulate(node);
      case Op::Sort: return lower_sort(node);
      case Op::If: return lower_branch(node);
      case Op::Loop: return lower_loop(node);
      default: begin(KernelKind::Map, node.result()->shape);
    }
    const int value = element(node);
    finish(value, buffer(node.result()), axes_);
  }

  void lower(const Region& region) {
    for (const auto& node : region.nodes) {
      if (!dead_.contains(node.get())) lower(*node);
    }
  }

  const Graph& graph_;
  const bool external_weights_;
  const std::unordered_set<const Node*> dead_, last_readers_;
  Program program_;
  std::vector<std::pair<Value, int>> results_;  // The buffers that outputs and states must end up in.
  std::unordered_set<Value> lengths_;           // Of caches, after the call.
  std::unordered_map<Value, int> buffers_;
  Region aside_;  // Owns the values that only name a temporary buffer.
  std::vector<std::string> sources_;
  Kernel kernel_;  // The one being made, and its domain's variables.
  Shape axes_;
};

}  // namespace

Kernel copy_kernel(const Type& box, int from, const Access& read, int to, const Access& written) {
  Kernel kernel{.axes = make_axes('i', box.shape)};
  kernel.add({.kind = Kind::Load, .dtype = box.dtype, .buffer = from, .access = read});
  kernel.add({.kind = Kind::Store, .dtype = box.dtype, .operands = {0}, .buffer = to, .access = written});
  return kernel;
}

Program lower(const Graph& graph, const PipelineOptions& options) {
  Program program = Lowering(graph, options.external_weights).run();
  program.ports_in_arena = options.ports_in_arena;
  for (const auto& [input, output] : options.in_place) pair_up(program, input, output);
  return program;
}

}  // namespace ingot
