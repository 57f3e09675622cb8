#include "passes/memory/band_survey.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <algorithm>
#include <numeric>

#include "passes/memory/overlap.h"
#include "passes/passes.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

constexpr int kMostKernels = 64;

// The estimates of time need only rank the plans.
constexpr double kInstructionsPerCall = 80, kInstructionsPerTrip = 10, kInstructionsPerElement = 8;
constexpr double kInstructionsPerPlainProduct = 5;

double products_per_instruction(const Target& target) {
  switch (target.core) {
    case Core::Plain: return 0.25;
    case Core::Dsp: return 0.7;
    case Core::Helium: return 4;
    case Core::Large:
    case Core::Gpu: break;
  }
  return target.lanes;
}

// How much longer a layer takes when only so many pixels share each load of its weights.
double slowdown(double pixels, const Target& target) {
  const double tile = target.is_microcontroller() ? 4 : 8, reload = target.is_microcontroller() ? 0.45 : 2;
  return reload * std::max(1 / pixels - 1 / tile, 0.0);
}

double products(const Kernel& kernel) {
  double each = 0;
  for (const Term& term : kernel.terms) each += term.kind == Term::Kind::Reduce ? max_points(term.axes) : 0;
  return max_points(kernel.axes) * (kernel.anchor() >= 0 ? each : 1);
}

// The points that share their weights.
double pixels(const Kernel& kernel, const Program& program) {
  std::vector<Axis> axes = kernel.axes;
  for (const Term& term : kernel.terms) {
    if (loads_weights(term, program))
      std::erase_if(axes, [&](const Axis& axis) { return term.access.uses(axis.name); });
  }
  return max_points(axes);
}

// 0 unless the rows lie one after another in memory.
int64_t row_bytes(const Buffer& buffer, int axis) {
  const Shape& shape = buffer.type.shape;
  const bool outermost = axis >= 0 && axis != buffer.inner_axis &&
                         llvm::all_of(llvm::seq(axis), [&](int k) { return k == buffer.inner_axis || shape[k] == 1; });
  return outermost ? buffer.bytes() / shape[axis].range().hi : 0;
}

}  // namespace

/// The arena's use in a loop that grows by one kernel at a time.
class Survey::Tally {
 public:
  Tally(const Survey& survey, const BandLoop& loop, int first)
      : survey_(survey), program_(survey.program_), loop_(loop), span_{first, first - 1} {}

  void add_last_member() {
    const int step = static_cast<int>(++span_.hi);
    const BandLoop::Member& member = loop_.members().back();
    passing_.push_back(survey_.scratch_[step]);
    if (member.sweep->sums()) {
      const Kernel& kernel = program_.steps[step].kernel;
      held_ += static_cast<int64_t>(max_points(kernel.axes)) * size_of(kernel.terms[kernel.anchor()].dtype);
    } else if (program_.in_arena(member.result) && life(member.result).lo == step) {
      open_.push_back(member.result);
    }
    std::erase_if(open_, [&](int id) { return settle(id); });
  }

  /// What no longer loop can go below.
  int64_t held() const { return held_; }

  int64_t bytes() const {
    int64_t sum = survey_.older_[span_.lo] + held_ + std::ranges::max(passing_), saved = 0;
    for (const int id : open_) sum += program_.buffers[id].bytes();
    if (!survey_.options_.runs("overlap") || open_.empty()) return sum;
    for (const Sweep::Read& read : loop_.members()[0].sweep->reads)
      saved = std::max(saved, overlap(open_.back(), read));
    return sum - saved;
  }

 private:
  Interval life(int id) const { return survey_.lives_[id].value_or(Interval{}); }

  bool settle(int id) {
    if (!is_private(id, span_, survey_.lives_, program_)) return false;
    const Buffer buffer = loop_.narrowed(id, program_);
    if (buffer.carried) held_ += buffer.bytes();
    for (int64_t step = life(id).lo; step <= life(id).hi && !buffer.carried; ++step)
      passing_[step - span_.lo] += buffer.bytes();
    return true;
  }

  // What a result would save by following behind the first kernel's operand. Both move at even paces, so the margin
  // is widest in the first trip or the last.
  int64_t overlap(int result, const Sweep::Read& operand) const {
    const Buffer &made = program_.buffers[result], &read = program_.buffers[operand.buffer];
    const BandLoop::Stream& stream = loop_.streams().at(result);
    const int64_t made_row = row_bytes(made, stream.axis), read_row = row_bytes(read, operand.axis);
    if (!program_.in_arena(operand.buffer) || life(operand.buffer).hi > span_.hi ||
        loop_.streams().contains(operand.buffer) || made_row == 0 || read_row == 0 ||
        !may_alias(made.type.dtype, read.type.dtype))
      return 0;
    const BandLoop::Member& writer = loop_.members()[stream.writers[0]];
    int64_t margin = std::max<int64_t>(made.bytes() - read.bytes(), 0);
    for (const int64_t trip : {writer.pace.trip_for(1), writer.pace.trip_for(writer.sweep->rows)}) {
      const int64_t written = std::min(writer.pace.rows_after(trip), writer.sweep->rows) * made_row;
      for (const BandLoop::Member& reader : loop_.members()) {
        const int64_t next = reader.pace.rows_after(&reader < &writer ? trip : trip - 1);
        for (const Sweep::Read& again : reader.sweep->reads) {
          if (again.buffer != operand.buffer) continue;
          const int64_t lowest = again.axis == operand.axis ? again.reach.lowest(next) : 0;
          margin = std::max(margin, written - std::max<int64_t>(lowest, 0) * read_row);
        }
      }
    }
    return made.bytes() - margin;
  }

  const Survey& survey_;
  const Program& program_;
  const BandLoop& loop_;
  Interval span_;
  int64_t held_ = 0;       // Through the whole loop.
  Ints passing_;           // By kernel, within one trip.
  std::vector<int> open_;  // Results that are needed after the loop, and so are whole.
};

Survey::Survey(const Program& program, const PipelineOptions& options)
    : program_(program), options_(options), lives_(lifetimes(program)) {
  const double speed = products_per_instruction(options.target);
  for (const Step& step : program.steps) {
    sweeps_.push_back(step.kind == Step::Kind::Call ? sweeps_of(step.kernel, program) : std::vector<Sweep>{});
    products_.push_back(products(step.kernel));
    pixels_.push_back(pixels(step.kernel, program));
    total_instructions_ +=
        products_.back() / speed + max_points(step.kernel.axes) * kInstructionsPerElement / std::max(speed, 1.0);
  }
  measure_steps();
  for (int first = 0; first < std::ssize(sweeps_); ++first) {
    for (size_t k = 0; k < sweeps_[first].size() && !sweeps_[first][k].sums(); ++k) {
      for (int64_t height = 1; 2 * height <= sweeps_[first][k].rows; height *= height < 8 ? 2 : 4)
        explore({first, first, k, height});
    }
  }
}

void Survey::measure_steps() {
  Program scheduled = program_;
  schedule_kernels(scheduled, options_);
  if (options_.runs("in-place")) rewrite_in_place(scheduled, options_);
  const auto lives = lifetimes(scheduled);
  use_ = arena_use(scheduled);
  use_.pop_back();
  for (int now = 0; now < std::ssize(use_); ++now) {
    const Step& step = scheduled.steps[now];
    scratch_.push_back(step.kernel.scratch() < 0 ? 0 : scheduled.buffers[step.kernel.scratch()].bytes());
    if (step.kind == Step::Kind::Call && options_.runs("overlap"))
      use_[now] -= find_overlap(scheduled, lives, now).saved;
    peak_ = std::max(peak_, use_[now]);
  }
  older_.resize(use_.size() + 2);
  for (int id = 0; id < std::ssize(lives_); ++id) {
    const std::optional<Interval>& life = lives_[id];
    if (!life || !program_.in_arena(id)) continue;
    older_[life->lo + 1] += program_.buffers[id].bytes();
    older_[life->hi + 1] -= program_.buffers[id].bytes();
  }
  std::partial_sum(older_.begin(), older_.end(), older_.begin());
}

double Survey::delay(int step, const BandLoop::Member& member) const {
  const Kernel& kernel = program_.steps[step].kernel;
  const double calls = static_cast<double>(member.sweep->rows) / static_cast<double>(member.pace.height);
  double more = calls * (kInstructionsPerCall + kInstructionsPerTrip * static_cast<double>(member.pace.period));
  if (!member.sweep->sums() && inner_axis_beside(program_.buffers[member.result], member.sweep->stored_axis) < 0)
    more += products_[step] * kInstructionsPerPlainProduct;
  if (member.sweep->sums()) {
    more += calls * max_points(kernel.axes) * kInstructionsPerElement / options_.target.lanes;
    if (options_.target.is_microcontroller()) more += products_[step] * kInstructionsPerPlainProduct;
  } else if (kernel.contracts()) {
    // A routine's tiles do not span rows.
    const double pixels = pixels_[step] / (scratch_[step] > 0 ? static_cast<double>(member.sweep->rows) : calls);
    more += slowdown(pixels, options_.target) * products_[step] / products_per_instruction(options_.target);
  }
  return more / total_instructions_;
}

void Survey::explore(Candidate candidate) {
  BandLoop loop(sweeps_[candidate.first][candidate.sweep], result_of(candidate.first), candidate.height);
  Tally tally(*this, loop, candidate.first);
  int64_t unbanded = 0;
  for (int& last = candidate.last; last - candidate.first < kMostKernels && tally.held() < peak_;) {
    tally.add_last_member();
    unbanded = std::max(unbanded, use_[last]);
    candidate.bytes = tally.bytes();
    candidate.delay += delay(last, loop.members().back());
    if (last > candidate.first && candidate.bytes < unbanded) candidates_.push_back(candidate);
    ++last;
    if (last == std::ssize(sweeps_) || sweeps_[last].empty() || !loop.add(sweeps_[last], result_of(last))) return;
  }
}

std::vector<PlacedLoop> Survey::place(const std::vector<Candidate>& candidates) const {
  std::vector<PlacedLoop> loops;
  for (const Candidate& candidate : candidates) {
    BandLoop loop(sweeps_[candidate.first][candidate.sweep], result_of(candidate.first), candidate.height);
    for (int next = candidate.first + 1; next <= candidate.last; ++next) loop.add(sweeps_[next], result_of(next));
    loops.push_back({candidate.first, std::move(loop)});
  }
  return loops;
}

}  // namespace ingot
