#include "passes/memory/band_loop.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <numeric>

#include "ir/graph.h"
#include "passes/loops.h"
#include "passes/rewrites.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr int64_t kMaxPeriod = 256;

Band band_of(const BandLoop::Member& member, const IndexExpr& trip) {
  const Pace& pace = member.pace;
  const int64_t rows = member.sweep->rows;
  const auto after = [&](const IndexExpr& t) {
    return clamp(pace.height * floor_div(t + pace.phase, pace.period) + pace.start, 0, rows);
  };
  return {member.sweep->axis, rows, std::min(pace.height, rows), after(trip - 1), after(trip)};
}

/// A reduction whose rows come a band at a time. Its sums are started before the loop and finished after it.
struct Summing {
  Kernel start, add, finish;
};

Summing split_reduction(Kernel kernel, Program& program) {
  split_axes(kernel);
  const int anchor = kernel.anchor();
  const Term reduction = kernel.terms[anchor];
  const Type type{reduction.dtype, extents_of(kernel.axes)};
  Term load{.kind = Kind::Load, .dtype = type.dtype, .literal = Tensor(type.dtype, {})};
  load.access.index = variables_of(kernel.axes);
  load.buffer = program.add_buffer({.type = type, .rewritten = true});
  const auto store = [&](Kernel& into, const Term& value) {
    const int stored = into.add(value);
    into.compact(into.add({Kind::Store, type.dtype, ScalarOp::Add, {stored}, load.buffer, load.access}));
  };
  Summing parts{{KernelKind::Map, kernel.sources, kernel.axes}, kernel, kernel};
  store(parts.start, {.dtype = type.dtype, .literal = identity_of(reduction.op, type.dtype)});
  store(parts.add, {Kind::Map, type.dtype, reduction.op, {parts.add.add(load), anchor}});
  parts.finish.kind = KernelKind::Map;
  parts.finish.terms[anchor] = load;
  parts.finish.compact(static_cast<int>(kernel.terms.size()) - 1);
  return parts;
}

// `lives` are from before any kernels were replaced.
std::vector<Step> make_steps(const BandLoop& loop, int first, const std::vector<std::optional<Interval>>& lives,
                             Program& program) {
  const Interval trips = loop.trips(), span{first, first + std::ssize(loop.members()) - 1};
  for (const auto& [id, stream] : loop.streams()) {
    if (is_private(id, span, lives, program)) program.buffers[id] = loop.narrowed(id, program);
  }
  const Step head{.kind = Step::Kind::Loop, .symbol = "$band", .trips = trips.hi - trips.lo + 1, .over_bands = true};
  std::vector<Step> steps = {head}, after = {{Step::Kind::End}};
  for (const BandLoop::Member& member : loop.members()) {
    Kernel kernel = program.steps[first++].kernel;
    if (member.sweep->sums()) {
      const Summing parts = split_reduction(kernel, program);
      steps.insert(steps.begin(), {.kernel = parts.start});
      after.push_back({.kernel = parts.finish});
      kernel = parts.add;
    }
    kernel.band = band_of(member, counter(head.symbol, head.trips) + trips.lo);
    steps.push_back({.kernel = std::move(kernel)});
  }
  steps.insert(steps.end(), after.begin(), after.end());
  return steps;
}

}  // namespace

int64_t Pace::rows_after(int64_t trip) const { return height * llvm::divideFloorSigned(trip + phase, period) + start; }

int64_t Pace::trip_for(int64_t rows) const { return llvm::divideCeilSigned(rows - start, height) * period - phase; }

BandLoop::BandLoop(const Sweep& first, int result, int64_t height) : height_(height) {
  admit({&first, result, {height, 1, 0, height}});
}

// Empty if the sweep cannot follow. A kernel that reads nothing of the loop's keeps step with one that shares an
// operand with it, as the two branches of a residual block do.
std::vector<BandLoop::Supply> BandLoop::supplies(const Sweep& sweep) const {
  std::vector<Supply> made, shared;
  for (const Sweep::Read& read : sweep.reads) {
    if (const auto stream = streams_.find(read.buffer); stream != streams_.end()) {
      if (read.axis != stream->second.axis) return {};
      for (const size_t writer : stream->second.writers) made.push_back({members_[writer].pace, read.reach});
    } else if (const auto given = outside_.find(read.buffer); given != outside_.end()) {
      if (read.axis == given->second.first) shared.push_back({given->second.second, read.reach});
    }
  }
  return made.empty() ? shared : made;
}

// The earliest pace that never gets ahead of its supplies, if they all come at one rate.
std::optional<Pace> BandLoop::keep_up(const std::vector<Supply>& supplies) const {
  if (supplies.empty()) return {};
  const auto rate = [](const Supply& supply) {
    const int64_t rows = supply.pace.height * supply.reach.repeats, trips = supply.pace.period * supply.reach.stride;
    return std::pair(rows / std::gcd(rows, trips), trips / std::gcd(rows, trips));
  };
  const auto [rows, trips] = rate(supplies[0]);
  const int64_t batch = std::max<int64_t>(height_ / rows, 1);
  Pace pace{rows * batch, trips * batch};
  int64_t repeat = pace.period;
  for (const Supply& supply : supplies) {
    // Within this many trips, the kernel and the supply both go a whole number of rows.
    repeat = std::lcm(repeat, supply.pace.period);
    if (rate(supply) != rate(supplies[0]) || repeat > kMaxPeriod) return {};
  }
  std::optional<Pace> best;
  const auto lead = [](const Pace& some) { return some.start * some.period + some.height * some.phase; };
  for (pace.phase = 0; pace.phase < pace.period; ++pace.phase) {
    pace.start = INT64_MAX;
    for (int64_t call = 0; call < repeat / pace.period; ++call) {
      for (const auto& [supplied, reach] : supplies) {
        const int64_t possible = reach.rows_from(supplied.rows_after(call * pace.period - pace.phase));
        pace.start = std::min(pace.start, possible - call * pace.height);
      }
    }
    if (!best || lead(pace) > lead(*best)) best = pace;
  }
  return best;
}

void BandLoop::admit(const Member& member) {
  const Pace& pace = member.pace;
  for (const auto& [buffer, axis, reach] : member.sweep->reads) {
    const auto found = streams_.find(buffer);
    if (found == streams_.end()) {
      const Pace given{pace.height * reach.stride, pace.period, pace.phase, reach.highest(pace.start - 1) + 1};
      if (axis >= 0 && reach.repeats == 1) outside_.try_emplace(buffer, axis, given);
      continue;
    }
    Stream& stream = found->second;
    for (const size_t writer : stream.writers) {
      const Pace& written = members_[writer].pace;
      for (int64_t trip = 0; trip < std::lcm(pace.period, written.period); ++trip) {
        const int64_t there = written.rows_after(trip);
        stream.held_rows = std::max(stream.held_rows, there - reach.lowest(pace.rows_after(trip - 1)));
        stream.carried = stream.carried || there > reach.lowest(pace.rows_after(trip));
      }
    }
  }
  if (!member.sweep->sums()) {
    Stream& stream = streams_[member.result];
    stream.writers.push_back(members_.size());
    stream.axis = member.sweep->stored_axis;
    stream.held_rows = std::max(stream.held_rows, pace.height);
  }
  members_.push_back(member);
}

bool BandLoop::add(const std::vector<Sweep>& sweeps, int result) {
  if (members_.back().sweep->sums()) return false;
  const auto shared = streams_.find(result);
  for (const Sweep& sweep : sweeps) {
    if (shared != streams_.end() && shared->second.axis != sweep.stored_axis) continue;
    if (const std::optional<Pace> pace = keep_up(supplies(sweep))) {
      admit({&sweep, result, *pace});
      return true;
    }
  }
  return false;
}

Interval BandLoop::trips() const {
  Interval all;
  for (const Member& member : members_)
    all = {std::min(all.lo, member.pace.trip_for(1)), std::max(all.hi, member.pace.trip_for(member.sweep->rows))};
  return all;
}

Buffer BandLoop::narrowed(int id, const Program& program) const {
  const Stream& stream = streams_.at(id);
  Buffer buffer = program.buffers[id];
  const bool saves = stream.held_rows < buffer.type.shape[stream.axis].constant();
  buffer.carried = stream.carried || !saves;
  if (!saves) return buffer;
  buffer.held_axis = stream.axis;
  buffer.held_rows = stream.held_rows;
  if (const int inner = inner_axis_beside(buffer, stream.axis); inner < stream.axis || buffer.inner_axis == stream.axis)
    buffer.inner_axis = inner;
  return buffer;
}

int inner_axis_beside(const Buffer& buffer, int rows) {
  if (buffer.inner_axis >= 0 && buffer.inner_axis != rows) return buffer.inner_axis;
  int axis = buffer.type.rank() - 1;
  while (axis >= 0 && (axis == rows || buffer.type.shape[axis] == 1)) --axis;
  return axis;
}

bool is_private(int id, Interval span, const std::vector<std::optional<Interval>>& lives, const Program& program) {
  const Interval life = lives[id].value_or(span);
  return program.buffers[id].storage == Storage::Arena && life.lo >= span.lo && life.hi <= span.hi;
}

Program with_loops(Program program, const std::vector<PlacedLoop>& loops) {
  const std::vector<std::optional<Interval>> lives = lifetimes(program);
  std::vector<Step> steps;
  auto next = program.steps.begin();
  for (const auto& [first, loop] : loops) {
    steps.insert(steps.end(), next, program.steps.begin() + first);
    llvm::append_range(steps, make_steps(loop, first, lives, program));
    next = program.steps.begin() + first + std::ssize(loop.members());
  }
  steps.insert(steps.end(), next, program.steps.end());
  program.steps = std::move(steps);
  return program;
}

bool admit_loop(const PlacedLoop& placed, const Program& program) {
  std::vector<std::string> sources;
  for (size_t k = 0; k < placed.loop.members().size(); ++k)
    add_sources(sources, program.steps[placed.first + k].kernel.sources);
  return admit_rewrite("takes kernels through their rows together", sources);
}

}  // namespace ingot
