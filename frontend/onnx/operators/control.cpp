// If and Scan.
#include "frontend/onnx/operators/control.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

/// The branches of an `if` give one type. Where their sizes differ, both pad to the largest and also give the true
/// size.
class IfReader {
 public:
  explicit IfReader(NodeContext& node) : node_(&node) {}

  Data read(const Array& condition, const GraphDef& if_true, const GraphDef& if_false) {
    Builder& builder = node_->builder();
    Region* first = nullptr;
    Data pattern;
    const auto then_branch = [&] {
      first = &builder.region();
      pattern = node_->call(if_true, {});
      return tensors_in(pattern);
    };
    const auto else_branch = [&] {
      const Data outputs = node_->call(if_false, {});
      require(same_but_for_sizes(pattern, outputs), "the branches give different types or ranks");
      find_varying_axes(*first, builder.region(), tensors_in(outputs));
      Builder in_first(*first, builder);
      in_first.sources = builder.sources;
      first->results = padded(in_first, first->results);
      return padded(builder, tensors_in(outputs));
    };
    const Values results = trimmed(builder.branch(condition.value(), then_branch, else_branch));
    return refill(pattern, results);
  }

 private:
  struct VaryingAxis {
    size_t result;
    int axis;
    Interval range;
  };

  void find_varying_axes(const Region& first, const Region& second, const Values& second_results) {
    Names local = symbols_defined_in(first);
    local.merge(symbols_defined_in(second));
    for (const auto& [result, a, b] : llvm::enumerate(first.results, second_results)) {
      for (int axis = 0; axis < a->rank(); ++axis) {
        if (a->shape[axis] == b->shape[axis] && !uses_any(a->shape[axis], local)) continue;
        const Interval one = a->shape[axis].range();
        const Interval other = b->shape[axis].range();
        varying_.push_back(
            {result, axis, {std::max<int64_t>(std::min(one.lo, other.lo), 0), std::max(one.hi, other.hi)}});
      }
    }
  }

  Values padded(Builder& builder, Values results) const {
    for (const auto& [result, axis, range] : varying_) {
      const Array x(builder, results[result]);
      results[result] = padded_to(x, replaced(x.shape(), axis, range.hi)).value();
      results.push_back(builder.iota(DType::I64, {}, x.size(axis)));
    }
    return results;
  }

  Values trimmed(Values results) const {
    Builder& builder = node_->builder();
    const size_t count = results.size() - varying_.size();
    for (const auto& [k, varying] : llvm::enumerate(varying_)) {
      const IndexExpr size = builder.symbol(results[count + k], varying.range);
      results[varying.result] = builder.slice(results[varying.result], varying.axis, 0, size);
    }
    return results;
  }

  NodeContext* node_;
  std::vector<VaryingAxis> varying_;
};

Data onnx_if(NodeContext& node) {
  const Array condition = condition_in(node.input(0));
  const GraphDef& if_true = node.graph("then_branch");
  const GraphDef& if_false = node.graph("else_branch");
  if (const std::optional<bool> known = decided(node.integers(), condition)) {
    return node.call(*known ? if_true : if_false, {});
  }
  try {
    return IfReader(node).read(condition, if_true, if_false);
  } catch (const NeedsConstant&) {
    throw;
  } catch (const Error& error) {
    // A branch need make sense only for the inputs that take it.
    node.importer().needs_decided(error.what(), condition.value());
  }
}

Ints per_tensor(NodeContext& node, const char* name, size_t count) {
  Ints values = node.ints(name, Ints(count, 0));
  require(values.size() == count, "attribute '", name, "' has ", values.size(), " entries, but needs ", count);
  return values;
}

size_t count_scanned(NodeContext& node, const Arrays& inputs) {
  const int64_t count = node.integer("num_scan_inputs");
  require(count > 0 && count <= std::ssize(inputs), "attribute 'num_scan_inputs' is ", count);
  return count;
}

/// Runs the body along the first axis of the last inputs, each backwards if its direction says so.
Arrays scan(NodeContext& node, const Arrays& inputs, const Ints& directions) {
  const size_t states = inputs.size() - directions.size();
  const IndexExpr& steps = inputs.back().size(0);
  const auto body = [&](const IndexExpr& step, const Values& carried) {
    Data arguments(carried.begin(), carried.end());
    for (const auto& [x, backwards] : llvm::zip(llvm::drop_begin(inputs, states), directions)) {
      require(check_equal(node.builder(), x.size(0), steps), "the scanned inputs differ in length");
      arguments.emplace_back(x.pick(0, backwards != 0 ? steps - 1 - step : step).value());
    }
    Values results;
    for (const Datum& output : node.call(node.graph("body"), arguments))
      results.push_back(tensor_in(output, "an output"));
    return results;
  };
  Values initial = values_of(inputs);
  initial.resize(states);
  return inputs[0].with(node.builder().loop(steps, initial, body));
}

/// Scans only the first `length` steps. The rest of each output is zero.
Arrays scan_part(NodeContext& node, Arrays inputs, const Ints& directions, const Array& length) {
  const size_t states = inputs.size() - directions.size();
  const IndexExpr all = inputs.back().size(0);
  const IndexExpr steps = node.builder().symbol(length.value(), {0, all.range().hi});
  for (Array& x : llvm::drop_begin(inputs, states)) {
    check_at_most(node.builder(), steps, x.size(0));
    x = x.slice(0, 0, steps);
  }
  Arrays outputs = scan(node, inputs, directions);
  for (Array& y : llvm::drop_begin(outputs, states)) y = padded_to(y, replaced(y.shape(), 0, all));
  return outputs;
}

/// In opset 8, every tensor has a batch axis in front.
Arrays batched_scan(NodeContext& node) {
  const Arrays inputs = node.inputs(1);
  const Ints directions = per_tensor(node, "directions", count_scanned(node, inputs));
  const IndexExpr& batch = inputs[0].size(0);
  if (node.has_input(0)) require_shape(node.input(0), {batch}, "the list of lengths");
  return inputs[0].with(node.builder().loop(batch, {}, [&](const IndexExpr& sample, const Values&) {
    Arrays own;
    for (const Array& x : inputs) {
      require(check_equal(node.builder(), x.size(0), batch), "the inputs differ in their batch size");
      own.push_back(x.pick(0, sample));
    }
    return values_of(node.has_input(0) ? scan_part(node, own, directions, node.input(0).pick(0, sample))
                                       : scan(node, own, directions));
  }));
}

Arrays onnx_scan(NodeContext& node) {
  Arrays inputs = node.inputs();
  const size_t scanned = count_scanned(node, inputs);
  const size_t states = inputs.size() - scanned;
  for (auto [x, axis] : llvm::zip(llvm::drop_begin(inputs, states), per_tensor(node, "scan_input_axes", scanned))) {
    x = x.move_axis(resolve_axis(axis, x.rank()), 0);
  }
  Arrays outputs = scan(node, inputs, per_tensor(node, "scan_input_directions", scanned));
  const size_t stacks = outputs.size() - states;
  for (auto [y, axis, backwards] :
       llvm::zip(llvm::drop_begin(outputs, states), per_tensor(node, "scan_output_axes", stacks),
                 per_tensor(node, "scan_output_directions", stacks))) {
    y = (backwards != 0 ? y.flip(0) : y).move_axis(0, resolve_axis(axis, y.rank()));
  }
  return outputs;
}

}  // namespace

Array condition_in(const Array& x) {
  require(x.dtype() == DType::Bool && element_count(x.shape()) == 1, "the condition is ", *x.value(),
          ", but must be one bool");
  return x.reshape({});
}

std::optional<bool> decided(Integers& integers, const Array& condition) {
  const std::optional<Tensor> value = integers.constant(condition_in(condition).value());
  return value ? std::optional(value->as_int() != 0) : std::nullopt;
}

bool same_but_for_sizes(const Data& a, const Data& b) {
  return std::ranges::equal(a, b, [](const Datum& left, const Datum& right) {
    return left.index() == right.index() &&
           std::ranges::equal(tensors_in({left}), tensors_in({right}),
                              [](Value x, Value y) { return x->dtype == y->dtype && x->rank() == y->rank(); });
  });
}

Array padded_to(const Array& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  if (max_elements(x.shape()) == 0) return x.like(0).broadcast(shape);
  Access access{axes_of(shape)};
  for (const auto& [position, size] : llvm::zip(axes_of(shape), x.shape())) access.keep_within(position, size);
  return x.view(shape, access);
}

Operators control_operators() {
  return {
      {"If", 1, onnx_if},
      {"Loop", 1, onnx_loop},
      {"Scan", 8, batched_scan},
      {"Scan", 9, onnx_scan},
  };
}

}  // namespace ingot::frontend
