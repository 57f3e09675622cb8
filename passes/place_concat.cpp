// A copy of a whole buffer into another need not run if the first buffer simply lives inside the second.
#include <algorithm>

#include "passes/loops.h"
#include "passes/passes.h"

namespace ingot {
namespace {

struct Use {
  int step;
  size_t term;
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
  explicit Placer(Program& program) : program_(program), regions_(program.regions()), uses_(program.buffers.size()) {
    for (int now = 0; now < std::ssize(program.steps); ++now) {
      const Step& step = program.steps[now];
      if (step.buffer >= 0) conditions_.insert(step.buffer);
      for (size_t k = 0; k < step.kernel.terms.size(); ++k) {
        if (step.kernel.terms[k].touches_memory()) uses_[step.kernel.terms[k].buffer].push_back({now, k});
      }
    }
  }

  void run() {
    for (int now = static_cast<int>(program_.steps.size()); now-- > 0;) {
      if (is_candidate(now)) place(now);
    }
    program_.drop_empty_steps();
  }

 private:
  Kernel& kernel(int step) const { return program_.steps[step].kernel; }
  Term& term(Use use) const { return kernel(use.step).terms[use.term]; }

  bool is_candidate(int step) const {
    const Term* load = program_.steps[step].kind == Step::Kind::Call ? kernel(step).copied() : nullptr;
    if (!load || !load->access.guard.empty()) return false;
    const Buffer &from = program_.buffers[load->buffer], &to = program_.buffers[kernel(step).store().buffer];
    if (&from == &to || from.storage != Storage::Arena || from.rewritten || from.pinned || to.rewritten ||
        conditions_.contains(load->buffer)) {
      return false;
    }
    // Other symbols may not be known yet where the buffer is written.
    Names symbols = kernel(step).symbols();
    for (const IndexExpr& extent : to.type.shape) extent.collect_variables(symbols);
    for (const Size& size : program_.sizes) symbols.erase(size.symbol);
    if (!symbols.empty()) return false;
    return std::ranges::all_of(uses_[load->buffer], [&](Use use) {
      return term(use).kind == Term::Kind::Load || regions_[use.step] == regions_[step];
    });
  }

  void place(int step) {
    Kernel copy = kernel(step);
    const int from = copy.terms[0].buffer, to = copy.store().buffer;
    const Buffer& source = program_.buffers[from];
    const bool plain =
        copy.axes == make_axes('i', source.type.shape) && copy.terms[0].access.index == axes_of(source.type.shape);
    if (!plain) {
      // Other readers would be left with the rearranged order.
      split_axes(copy);
      const auto reads = std::ranges::count(uses_[from], Term::Kind::Load, [&](Use use) { return term(use).kind; });
      if (reads > 1 || !invert(copy, source, 0)) return;
    }
    const auto is_copy = [&](Use use) { return use.step == step; };
    std::erase_if(uses_[from], is_copy);
    std::erase_if(uses_[to], is_copy);
    for (const Use use : std::exchange(uses_[from], {})) {
      Shape& index = term(use).access.index;
      const Bindings point =
          plain ? bind('i', index) : invert(copy, source, flatten(index, source.type.shape)).value_or(Bindings{});
      index = copy.store().access.substitute(point).index;
      term(use).buffer = to;
      if (term(use).kind == Term::Kind::Store) add_sources(kernel(use.step).sources, copy.sources);
      uses_[to].push_back(use);
    }
    kernel(step) = {};
  }

  Program& program_;
  const std::vector<int> regions_;
  std::vector<std::vector<Use>> uses_;
  std::set<int> conditions_;
};

}  // namespace

void place_concat(Program& program, const PipelineOptions&) { Placer(program).run(); }

}  // namespace ingot
