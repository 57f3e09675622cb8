#include "frontend/stream/past.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace ingot::frontend {

using Kind = Signal::Kind;

Tensor compacted(const Tensor& x) { return x.is_uniform() ? x.element(0) : x; }

Tensor Pasts::history_of(const Signal& signal) {
  Value history = past_of(signal).window.value;
  if (history->shape[signal.track.axis] != 1)
    history = streamed_window(signal, {-signal.delay - signal.history, -signal.delay - 1}).value;
  return compacted(*Constants().value_of(history));
}

Window Pasts::streamed_window(const Signal& signal, Interval span) {
  const Past& past = past_of(signal);
  const int64_t last = signal.track.length(past.window.value->shape) - 1;
  const auto at = [&](const IndexExpr& i) {
    const IndexExpr offset = i + span.lo - past.window.first;
    return clamp(offset, mod(offset, past.period), last);
  };
  return {pick_positions(b_, past.window.value, signal.track, span.hi - span.lo + 1, at), span.lo};
}

const Pasts::Past& Pasts::past_of(const Signal& signal) {
  if (const auto found = pasts_.find(&signal); found != pasts_.end()) return found->second;
  Past past = compute(signal);
  past.window.value = b_.constant(*Constants().value_of(past.window.value));
  return pasts_[&signal] = past;
}

Tensor Pasts::silence(const Signal& input) const {
  const Graph& graph = timeline_.graph();
  for (const auto& [name, argument] : llvm::zip(graph.input_names, graph.body.arguments)) {
    if (argument.get() == input.value && graph.quantization.inputs.contains(name))
      return Tensor::scalar(argument->dtype, static_cast<double>(graph.quantization.inputs.at(name).zero_point));
  }
  return {input.value->dtype, {}};
}

Pasts::Past Pasts::compute(const Signal& signal) {
  const int64_t end = -signal.delay;
  const auto all = [&](const Tensor& value) {
    return Past{{b_.broadcast(b_.constant(value), signal.track.with_length(signal.value->shape, 1)), end - 1}};
  };
  if (signal.kind == Kind::Input) return all(silence(signal));
  if (signal.kind == Kind::Mask && signal.mask_from >= end) return all(signal.fill);
  if (!signal.known_past) return all({signal.value->dtype, {}});

  // The signal repeats for as long as all that it reads does.
  int64_t period = signal.period;
  int64_t repeats_until = signal.kind == Kind::Mask ? signal.mask_from : end;
  for (const Read& read : signal.reads) {
    if (read.settles > -kFar || (read.signal != nullptr && read.signal->generated))
      repeats_until = std::min<int64_t>(repeats_until, 0);
    if (read.signal == nullptr) continue;
    const Motion& motion = read.position.motion;
    const int64_t own_period = read.signal->generated ? read.signal->period : past_of(*read.signal).period;
    period = std::lcm(period, motion.period * (own_period / std::gcd(motion.rise, own_period)));
    if (read.signal->generated) continue;
    const int64_t changes = past_of(*read.signal).window.first + own_period;
    repeats_until = std::min(repeats_until, first_position([&](int64_t position) {
                               return span_of(read.position.steady, position).hi >= changes;
                             }));
  }
  const int64_t first = repeats_until - period;
  return {{build(signal, first, end - first), first}, period};
}

}  // namespace ingot::frontend
