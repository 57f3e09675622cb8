// A copy of a whole buffer into another need not run if the first buffer simply lives inside the second.
#include <algorithm>

#include "passes/decisions.h"
#include "passes/lineage.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/rewrites.h"
#include "passes/sources.h"

namespace ingot {
namespace {

struct Use {
  int step;
  size_t term;

  auto operator<=>(const Use&) const = default;
};

// The point of the copy's domain that reads `position`, if the copy reads every element exactly once.
std::optional<Bindings> invert(const Kernel& copy, const Buffer& source, const IndexExpr& position) {
  const IndexExpr read = flatten(copy.terms[0].access.index, source.type.shape);
  std::vector<Axis> axes = copy.axes;
  std::ranges::sort(axes, {}, [&](const Axis& axis) { return distance_along(read, axis); });
  Bindings point;
  IndexExpr dense, stride = 1;
  for (const Axis& axis : axes) {
    point[axis.name] = floor_div(position, stride);
    if (&axis != &axes.back()) point[axis.name] = mod(point[axis.name], axis.extent);
    dense = dense + stride * axis.variable();
    stride = stride * axis.extent;
  }
  return dense == read && stride == element_count(source.type.shape) ? std::optional(point) : std::nullopt;
}

class Placer {
 public:
  Placer(Program& program, const PipelineOptions& options)
      : program_(program),
        options_(options),
        regions_(program.regions()),
        loads_(program.buffers.size()),
        stores_(program.buffers.size()) {
    for (int now = 0; now < std::ssize(program.steps); ++now) {
      const Step& step = program.steps[now];
      if (step.buffer >= 0) conditions_.insert(step.buffer);
      for (size_t k = 0; k < step.kernel.terms.size(); ++k) {
        if (step.kernel.terms[k].touches_memory()) uses_like({now, k}).insert({now, k});
      }
    }
  }

  void run() {
    for (int now = static_cast<int>(program_.steps.size()); now-- > 0;) {
      if (!copies_from_arena(now)) continue;
      Obstacle obstacle = obstacle_in_buffers(now);
      if (!obstacle) obstacle = place(now);
      if (!obstacle) continue;
      explain(options_, kernel(now),
              [&] { return cat("its operand is copied rather than made in place: ", obstacle); });
    }
    program_.drop_empty_steps();
  }

 private:
  Kernel& kernel(int step) const { return program_.steps[step].kernel; }
  Term& term(Use use) const { return kernel(use.step).terms[use.term]; }
  std::set<Use>& uses_like(Use use) {
    return (term(use).kind == Term::Kind::Load ? loads_ : stores_)[term(use).buffer];
  }

  bool copies_from_arena(int step) const {
    const Term* load = program_.steps[step].kind == Step::Kind::Call ? kernel(step).copied() : nullptr;
    return load && load->buffer != kernel(step).store().buffer &&
           program_.buffers[load->buffer].storage == Storage::Arena;
  }

  Obstacle obstacle_in_buffers(int step) const {
    const Term* load = kernel(step).copied();
    const Buffer &from = program_.buffers[load->buffer], &to = program_.buffers[kernel(step).store().buffer];
    if (!load->access.guard.empty()) return "the copy adds padding";
    if (from.rewritten || to.rewritten) return "one of the two buffers is written more than once";
    if (from.pinned || conditions_.contains(load->buffer))
      return "a sort, a custom operator or a condition needs the operand in a buffer of its own";
    // Other symbols may not be known yet where the buffer is written.
    Names symbols = kernel(step).symbols();
    for (const IndexExpr& extent : to.type.shape) extent.collect_variables(symbols);
    for (const Size& size : program_.sizes) symbols.erase(size.symbol);
    if (!symbols.empty()) return "its place depends on a size or an index that is computed during the call";
    const bool one_region =
        std::ranges::all_of(stores_[load->buffer], [&](Use use) { return regions_[use.step] == regions_[step]; });
    return one_region ? nullptr : "the operand is made outside this loop or branch";
  }

  Obstacle place(int step) {
    Kernel copy = kernel(step);
    const int from = copy.terms[0].buffer, to = copy.store().buffer;
    const Buffer& source = program_.buffers[from];
    const bool plain =
        copy.axes == make_axes('i', source.type.shape) && copy.terms[0].access.index == axes_of(source.type.shape);
    if (!plain) {
      split_axes(copy);
      if (!invert(copy, source, 0)) return "the copy does not take each element exactly once";
      if (loads_[from].size() > 1) return "other readers would be left with the rearranged order";
    }
    if (!admit_rewrite("has a copy's operand made where the copy would put it", copy.sources)) return nullptr;
    const auto placed = [&](const Shape& index) {
      const Bindings point =
          plain ? bind('i', index) : invert(copy, source, flatten(index, source.type.shape)).value_or(Bindings{});
      return copy.store().access.substitute(point).index;
    };
    if (Lineage* lineage = Lineage::current()) lineage->placed(from, {to, {placed(axes_of(source.type.shape))}});
    loads_[from].erase({step, 0});
    stores_[to].erase({step, 1});
    std::set<Use> uses = std::exchange(loads_[from], {});
    uses.merge(stores_[from]);
    for (const Use use : uses) {
      term(use).access.index = placed(term(use).access.index);
      term(use).buffer = to;
      if (term(use).kind == Term::Kind::Store) merge_sources(kernel(use.step).sources, copy.sources);
      uses_like(use).insert(use);
    }
    kernel(step) = {};
    return nullptr;
  }

  Program& program_;
  const PipelineOptions& options_;
  const std::vector<int> regions_;
  std::vector<std::set<Use>> loads_, stores_;  // By buffer.
  std::set<int> conditions_;
};

}  // namespace

void place_concat(Program& program, const PipelineOptions& options) { Placer(program, options).run(); }

}  // namespace ingot
