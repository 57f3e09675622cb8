#include "ir/program.h"

#include <algorithm>
#include <numeric>

namespace ingot {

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
  for (Step& step : steps) {
    if (step.buffer == from) step.buffer = to;
    for (Term& term : step.kernel.terms) {
      if (term.buffer == from) term.buffer = to;
    }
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
  const Storage storage = buffers[owner(buffer)].storage;
  return storage == Storage::Arena || (ports_in_arena && (storage == Storage::Input || storage == Storage::Output));
}

std::set<int> Program::weights() const {
  std::set<int> ids;
  const auto add = [&](int id) {
    if (id >= 0 && buffers[id].storage == Storage::Weight) ids.insert(id);
  };
  const auto add_read = [&](const Kernel& kernel) {
    for (const Term& term : kernel.terms) add(term.buffer);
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
  std::vector<Interval> loops;
  for (int64_t now = 0; now < std::ssize(program.steps); ++now) {
    const Step& step = program.steps[now];
    const auto touch = [&](int buffer) {
      if (buffer >= 0) lives[buffer] = Interval{lives[buffer].value_or(Interval{now, now}).lo, now};
    };
    touch(step.buffer);
    touch(step.kernel.scratch());
    for (const Term& term : step.kernel.terms) touch(term.buffer);
    if (step.kind == Step::Kind::End && program.steps[regions[now]].kind == Step::Kind::Loop) {
      loops.push_back({regions[now], now});
    }
  }
  // What enters or leaves a loop must last through every trip.
  for (size_t k = 0; k < lives.size(); ++k) {
    std::optional<Interval>& life = lives[k];
    if (!life) continue;
    if (program.buffers[k].storage == Storage::Input ||
        std::ranges::count(program.states, k, &StateBuffers::before) > 0)
      life->lo = -1;
    for (const Interval& loop : loops) {
      const auto inside = [&](int64_t step) { return step > loop.lo && step < loop.hi; };
      if (inside(life->lo) != inside(life->hi))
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
    int before = program.buffers[k].over;
    while (before >= 0 && !lives[before]) before = program.buffers[before].over;
    if (span && before >= 0) span->lo = lives[before].value_or(*span).hi + 1;
  }
  return spans;
}

int64_t arena_lower_bound(const Program& program) {
  const auto spans = tenancies(program);
  Ints live(program.steps.size() + 1);
  for (int k = 0; k < std::ssize(spans); ++k) {
    const std::optional<Interval>& span = spans[k];
    if (!span || !program.in_arena(k)) continue;
    live[span->lo] += program.buffers[k].bytes();
    live[span->hi + 1] -= program.buffers[k].bytes();
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  return std::ranges::max(live);
}

}  // namespace ingot
