// TFLite Micro's custom operators that keep a stretch of a signal between calls.
#include "frontend/ops/rearrange.h"
#include "frontend/tflite/custom_options.h"
#include "frontend/tflite/operator_table.h"

namespace ingot::frontend::tflite {
namespace {

constexpr int64_t kLongest = 1 << 24;

int last_axis(const Array& x) { return resolve_axis(-1, x.rank()); }

/// x, after the `length` samples that came before it.
Array with_history(const Call& call, const Array& x, int64_t length) {
  if (length == 0) return x;
  const int axis = last_axis(x);
  const Array all = concat({call.kept("history", {x.dtype(), replaced(x.shape(), axis, length)}), x}, axis);
  call.keep("history", all.slice(axis, x.size(axis), length));
  return all;
}

Results delay(const Call& call) {
  const Array x = call[0];
  return with_history(call, x, CustomOptions(call.op).integer("delay_length", {0, kLongest}))
      .slice(last_axis(x), 0, x.size(-1));
}

/// Until the first frame is whole, the second output is false.
Results framer(const Call& call) {
  const CustomOptions options(call.op);
  const int64_t step = options.integer("frame_step", {1, kLongest}),
                size = options.integer("frame_size", {step, kLongest});
  const int64_t waits = options.number("prefill", 0) != 0 ? 0 : (size - 1) / step;
  const Array x = call[0], all = with_history(call, x, waits > 0 ? waits * step : size - step);
  const int axis = last_axis(x);
  const IndexExpr count = exact_div(x.size(axis), step, "the number of samples");
  const Shape shape = joined({part(x.shape(), 0, axis), {count, size}}), i = axes_of(shape);
  const Array frames = all.view(shape, {joined({part(i, 0, axis), {i[axis] * step + i[axis + 1]}})});
  if (waits == 0) return Arrays{frames, call.array(Tensor::scalar(DType::Bool, 1))};
  const Array left = call.kept("wait", {DType::I32}, waits);
  call.keep("wait", maximum(left - number_like(left, count), 0));
  return Arrays{frames, equal(left, 0)};
}

Results overlap_add(const Call& call) {
  const Array x = call[0];
  require(x.rank() >= 2, "it takes frames of samples");
  const int axis = x.rank() - 2;
  const int64_t size = x.size(-1).constant(), step = CustomOptions(call.op).integer("frame_step", {1, size});
  const Shape outer = part(x.shape(), 0, axis);
  const auto body = [&](const IndexExpr& trip, const Values& carried) {
    const Array frame = x.pick(axis, trip), tail = x.with(carried[0]);
    const Array sum = is_float(x.dtype())
                          ? frame + tail
                          : clip(frame.cast(DType::I32) + tail.cast(DType::I32), INT16_MIN, INT16_MAX).cast(x.dtype());
    const Shape none(axis + 1);
    return values_of({pad(sum, replaced(none, axis, -step), replaced(none, axis, step)), sum.slice(axis, 0, step)});
  };
  const Arrays results = x.with(
      call.builder().loop(x.size(axis), {call.kept("tail", {x.dtype(), joined({outer, {size}})}).value()}, body));
  call.keep("tail", results[0]);
  return results[1].move_axis(0, axis).reshape(joined({outer, {x.size(axis) * step}}));
}

/// The first frame also stands in for those before it. The second output says whether a stack is due.
Results stacker(const Call& call) {
  const CustomOptions options(call.op);
  const int64_t before = options.integer("stacker_left_context", {0, kLongest});
  const int64_t count = before + 1 + options.integer("stacker_right_context", {0, kLongest});
  const Array frame = call[0].reshape({1, options.integer("num_channels", {1, kLongest})});
  const Array started = call.kept("started", {DType::Bool}), held = call.kept("held", {DType::I32}, before) + 1;
  const Array due = less_equal(static_cast<double>(count), held);
  const Array older = where(started, call.kept("frames", {frame.dtype(), {count, frame.size(1)}}), frame);
  const Array frames = concat({older.slice(0, 1, count - 1), frame}, 0);
  call.keep("started", started.like(1));
  call.keep("held", where(due, held - static_cast<double>(options.integer("stacker_step", {1, count})), held));
  call.keep("frames", frames);
  return Arrays{frames.reshape({count * frame.size(1)}), due};
}

/// Models from before the option existed had their strides written into TFLite Micro, by the buffers' shapes.
int64_t implied_cycles(const Call& call) {
  int since = 0;
  for (const OperatorDef& op : call.frame().subgraph.operators) {
    if (op.type != call.op.type || op.outputs.empty() || CustomOptions(op).number("cycles_max", 0) > 0) continue;
    const Ints& shape = call.frame().subgraph.tensors[op.outputs[0]].shape;
    require(shape.size() == 4, "its output must have 4 axes");
    const bool every =
        (++since == 5 && shape[2] == 2 && shape[3] == 96) || shape[1] == 5 || shape[1] == 13 || shape[1] == 25;
    if (&op == &call.op) return every ? 1 : 2;
    if (every) since = 0;
  }
  return 1;
}

/// The rest of the model runs only on every so many calls.
Results circular_buffer(const Call& call) {
  Variables& variables = call.importer.variables;
  require_rank(call[0], 4, "the input");
  require(call.output().shape.size() == 4 && call[0].size(1) == 1, "it adds one row to an output of 4 axes");
  const std::string name = call.importer.declare_variable(call.frame(), call.op.outputs[0]);
  const Array older = call[0].with(variables.read(name));
  const Array rows = concat({older.slice(1, 1, older.size(1) - 1), call[0]}, 1);
  variables.write(name, rows.value());
  Results results = rows;
  const int64_t given = CustomOptions(call.op).integer("cycles_max", {INT32_MIN, INT32_MAX}, 0);
  const int64_t cycles = given > 0 ? given : implied_cycles(call);
  if (cycles == 1) return results;
  require(call.importer.in_first_subgraph(), "it cannot end a call from within a subgraph");
  const Array left = call.kept("wait", {DType::I32}, cycles) - 1, due = equal(left, 0);
  call.keep("wait", where(due, static_cast<double>(cycles), left));
  results.goes_on = due.value();
  return results;
}

}  // namespace

Operators stream_operators() {
  return {{"CIRCULAR_BUFFER", circular_buffer},
          {"SignalDelay", delay},
          {"SignalFramer", framer},
          {"SignalOverlapAdd", overlap_add},
          {"SignalStacker", stacker}};
}

}  // namespace ingot::frontend::tflite
