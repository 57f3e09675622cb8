#include "ir/program.h"

#include <algorithm>
#include <numeric>

#include "ir/launch.h"

namespace ingot {
namespace {

// Those around either end of the span, in the order in which they end.
std::vector<Interval> loops_around(Interval span, const std::vector<int>& regions,
                                   const std::map<int, int64_t>& loop_ends) {
  std::vector<Interval> loops;
  for (const int64_t step : {span.lo, span.hi}) {
    for (int open = step >= 0 && step < std::ssize(regions) ? regions[step] : -1; open >= 0; open = regions[open]) {
      if (const auto end = loop_ends.find(open); end != loop_ends.end()) loops.push_back({open, end->second});
    }
  }
  std::ranges::sort(loops, {}, &Interval::hi);
  loops.erase(std::ranges::unique(loops).begin(), loops.end());
  return loops;
}

}  // namespace

Type Buffer::held_type() const {
  Type held = type;
  if (held_axis >= 0) held.shape[held_axis] = held_rows;
  return held;
}

IndexExpr Buffer::address(const Shape& index) const {
  Shape place = index;
  if (held_axis >= 0) place[held_axis] = mod(place[held_axis], held_rows);
  const Shape shape = held_type().shape;
  if (inner_axis < 0) return flatten(place, shape);
  const auto reordered = [&](Shape axes) {
    std::rotate(axes.begin() + inner_axis, axes.begin() + inner_axis + 1, axes.end());
    return axes;
  };
  return flatten(reordered(place), reordered(shape));
}

std::vector<const Kernel*> Program::kernels() const {
  std::vector<const Kernel*> found;
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::Call) found.push_back(&step.kernel);
  }
  return found;
}

std::vector<Kernel*> Program::all_kernels() {
  std::vector<Kernel*> found;
  for (Step& step : steps) {
    if (step.has_kernel()) found.push_back(&step.kernel);
  }
  for (Kernel& kernel : reset) found.push_back(&kernel);
  return found;
}

void Program::drop_empty_steps() {
  std::erase_if(steps, [](const Step& step) { return step.has_kernel() && step.kernel.terms.empty(); });
}

std::vector<int> Program::regions() const {
  std::vector<int> around, open = {-1};
  for (const Step& step : steps) {
    around.push_back(open.back());
    if (step.kind == Step::Kind::Else || step.kind == Step::Kind::End) open.pop_back();
    if (!step.has_kernel() && step.kind != Step::Kind::End) open.push_back(static_cast<int>(around.size()) - 1);
  }
  return around;
}

void Program::redirect(int from, int to) {
  const auto redirect_in = [&](Kernel& kernel) {
    for (Term& term : kernel.terms) {
      if (term.buffer == from) term.buffer = to;
    }
  };
  for (Step& step : steps) {
    if (step.buffer == from) step.buffer = to;
    redirect_in(step.kernel);
    std::ranges::for_each(step.kernel.stages, redirect_in);
  }
}

int Program::add_buffer(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return static_cast<int>(buffers.size()) - 1;
}

int Program::owner(int buffer) const {
  while (buffers[buffer].over >= 0) buffer = buffers[buffer].over;
  return buffer;
}

bool Program::in_arena(int buffer) const {
  // Only a pair of --in-place lends the caller's memory to a temporary.
  if (shared.empty() && buffers[buffer].storage == Storage::Arena) return true;
  const Storage storage = buffers[owner(buffer)].storage;
  return storage == Storage::Arena || (ports_in_arena && (storage == Storage::Input || storage == Storage::Output));
}

bool Program::only_gains_rows(int buffer) const {
  if (buffers[buffer].storage != Storage::State) return false;
  const auto state = std::ranges::find(states, buffer, &StateBuffers::before);
  return state != states.end() && (state->form == State::Form::Ring || state->form == State::Form::Cache);
}

std::set<int> Program::weights() const {
  std::set<int> ids;
  const auto add = [&](int id) {
    if (id >= 0 && buffers[id].storage == Storage::Weight) ids.insert(id);
  };
  const auto add_read = [&](const Kernel& kernel) {
    for (const Kernel& part : kernel.parts()) {
      for (const Term& term : part.terms) add(term.buffer);
    }
  };
  for (const Step& step : steps) {
    add(step.buffer);
    add_read(step.kernel);
  }
  std::ranges::for_each(reset, add_read);
  return ids;
}

int64_t Program::weight_bytes() const {
  int64_t bytes = 0;
  for (const int id : weights()) bytes += buffers[id].bytes();
  return bytes;
}

std::vector<std::optional<Interval>> lifetimes(const Program& program) {
  std::vector<std::optional<Interval>> lives(program.buffers.size());
  const std::vector<int> regions = program.regions();
  const std::vector<Interval> phases = phases_of(program.steps);
  std::map<int, int64_t> loop_ends;
  for (int64_t now = 0; now < std::ssize(program.steps); ++now) {
    const Step& step = program.steps[now];
    const auto touch = [&](int buffer) {
      if (buffer >= 0) lives[buffer] = Interval{lives[buffer].value_or(phases[now]).lo, phases[now].hi};
    };
    touch(step.buffer);
    touch(step.kernel.scratch());
    for (const Term& term : step.kernel.terms) touch(term.buffer);
    if (step.kind == Step::Kind::End && program.steps[regions[now]].kind == Step::Kind::Loop)
      loop_ends[regions[now]] = now;
  }
  if (program.ports_in_arena) {
    for (const int id : program.inputs) lives[id] = lives[id].value_or(Interval{});
    const int64_t end = std::ssize(program.steps);
    for (const int id : program.outputs) lives[id] = Interval{lives[id].value_or(Interval{end, end}).lo, end};
  }
  for (const StateBuffers& state : program.states) {
    if (std::optional<Interval>& life = lives[state.before]) life->lo = -1;
  }
  // What enters or leaves a loop must last through every trip.
  for (size_t k = 0; k < lives.size(); ++k) {
    std::optional<Interval>& life = lives[k];
    if (!life) continue;
    if (program.buffers[k].storage == Storage::Input) life->lo = -1;
    for (const Interval& loop : loops_around(*life, regions, loop_ends)) {
      const auto inside = [&](int64_t step) { return step > loop.lo && step < loop.hi; };
      const bool carried = program.buffers[k].carried && program.steps[loop.lo].over_bands && inside(life->lo);
      if (carried || inside(life->lo) != inside(life->hi))
        life = Interval{std::min(life->lo, loop.lo), std::max(life->hi, loop.hi)};
    }
  }
  return lives;
}

std::vector<std::optional<Interval>> tenancies(const Program& program) {
  const auto lives = lifetimes(program);
  auto spans = lives;
  for (size_t k = 0; k < spans.size(); ++k) {
    std::optional<Interval>& span = spans[k];
    if (!span) continue;
    int before = std::max(program.buffers[k].over, program.buffers[k].behind);
    while (before >= 0 && !lives[before]) before = program.buffers[before].over;
    span->lo = before >= 0 ? lives[before].value_or(*span).hi + 1 : std::max<int64_t>(span->lo, 0);
  }
  return spans;
}

std::vector<std::optional<Interval>> margin_spans(const Program& program) {
  const auto lives = lifetimes(program);
  std::vector<std::optional<Interval>> spans(lives.size());
  for (size_t k = 0; k < spans.size(); ++k) {
    const int ahead = program.buffers[k].behind;
    if (ahead >= 0) spans[k] = Interval{lives[k].value_or(Interval{}).lo, lives[ahead].value_or(Interval{}).hi};
  }
  return spans;
}

Ints arena_use(const Program& program) {
  const auto spans = tenancies(program), margins = margin_spans(program);
  Ints use(program.steps.size() + 2);
  const auto add = [&](const std::optional<Interval>& span, int64_t bytes) {
    if (!span) return;
    use[span->lo] += bytes;
    use[span->hi + 1] -= bytes;
  };
  for (int k = 0; k < std::ssize(spans); ++k) {
    if (!program.in_arena(k)) continue;
    add(spans[k], program.buffers[k].bytes());
    add(margins[k], program.buffers[k].margin);
  }
  std::partial_sum(use.begin(), use.end(), use.begin());
  use.pop_back();
  return use;
}

int64_t arena_lower_bound(const Program& program) { return std::ranges::max(arena_use(program)); }

}  // namespace ingot
