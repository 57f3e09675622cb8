// The copy has an axis for each sum of variables that a guard or an index has, such as a pixel plus a tap, and one for
// each variable that is left. So it does not matter which views the load has been composed with.
#include "passes/narrow/padded_copy.h"

#include <algorithm>

#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

constexpr int64_t kMaxGrowth = 4, kSmallCopy = 4096;

struct Coordinate {
  Axis axis;
  IndexExpr value;  ///< By the kernel's variables.
  bool is_sum = false;
};

/// From `start` on, `size` places along each axis.
struct Box {
  Shape start, size;

  Shape places() const {
    Shape index = axes_of(size);
    for (size_t k = 0; k < index.size(); ++k) index[k] = index[k] + start[k];
    return index;
  }
};

class Copier {
 public:
  Copier(const Kernel& kernel, const Term& load, const Buffer& source)
      : load_(load), source_(source), access_(load.access), left_(kernel.axes) {
    for (const Term& term : kernel.terms) {
      if (term.kind == Term::Kind::Reduce) left_.insert(left_.end(), term.axes.begin(), term.axes.end());
    }
    left_ = axes_used(left_, access_);
  }

  bool find_coordinates() {
    if (access_.complexity() == 0) {
      for (const IndexExpr& condition : load_.access.guard) take_sum(condition);
      for (const IndexExpr& position : load_.access.index) take_sum(position);
    }
    for (const Axis& axis : left_) coordinates_.push_back({axis, axis.variable()});
    const IndexExpr address = source_.address(access_.index);
    std::ranges::stable_sort(coordinates_, std::greater{},
                             [&](const Coordinate& each) { return distance_along(address, each.axis); });
    for (const Coordinate& each : coordinates_) shape_.push_back(each.axis.extent);
    inside_ = {Shape(shape_.size()), shape_};
    return std::ranges::all_of(access_.guard, [&](const IndexExpr& condition) { return narrow_inside(condition); }) &&
           max_elements(shape_) <= kMaxGrowth * max_elements(source_.type.shape) + kSmallCopy;
  }

  Type widen(int64_t slack) {
    const auto window = std::find_if(coordinates_.rbegin(), coordinates_.rend(), std::mem_fn(&Coordinate::is_sum));
    if (window != coordinates_.rend()) {
      IndexExpr& size = shape_[coordinates_.rend() - window - 1];
      size = size + slack;
    }
    return {load_.dtype, shape_};
  }

  std::vector<Kernel> kernels(int copy) const {
    Bindings places;
    for (size_t k = 0; k < shape_.size(); ++k) places[coordinates_[k].axis.name] = inside_.places()[k];
    const Access read = Access{access_.index}.substitute(places);
    std::vector<Kernel> all = {copy_kernel({load_.dtype, inside_.size}, load_.buffer, read, copy, {inside_.places()})};
    Box rest{Shape(shape_.size()), shape_};
    for (size_t k = 0; k < shape_.size(); ++k) {
      const IndexExpr end = inside_.start[k] + inside_.size[k];
      for (const auto& [start, size] : {std::pair(IndexExpr(), inside_.start[k]), std::pair(end, shape_[k] - end)}) {
        rest.start[k] = start;
        rest.size[k] = size;
        if (size != 0) all.push_back(fill(rest, copy));
      }
      rest.start[k] = inside_.start[k];
      rest.size[k] = inside_.size[k];
    }
    return all;
  }

  Shape index() const {
    Shape values;
    for (const Coordinate& each : coordinates_) values.push_back(each.value);
    return values;
  }

 private:
  // Makes a coordinate of the variables left in `expr`, if they occur only in this sum.
  void take_sum(const IndexExpr& expr) {
    const std::vector<Axis> used = axes_used(left_, {{expr}});
    const auto unit =
        std::ranges::find_if(used, [&](const Axis& axis) { return std::abs(*expr.stride(axis.name)) == 1; });
    if (used.size() < 2 || unit == used.end() || !is_static(extents_of(used))) return;
    IndexExpr sum;
    for (const Axis& axis : used) sum = sum + *expr.stride(unit->name) * *expr.stride(axis.name) * axis.variable();
    const Interval range = sum.range();
    const Axis joint{cat("c", coordinates_.size()), range.hi - range.lo + 1};
    const Access tried = access_.substitute({{unit->name, joint.variable() + range.lo - sum + unit->variable()}});
    if (std::ranges::any_of(used, [&](const Axis& axis) { return tried.uses(axis.name); })) return;
    access_ = tried;
    coordinates_.push_back({joint, sum - range.lo, true});
    std::erase_if(left_, [&](const Axis& axis) { return expr.uses(axis.name); });
  }

  bool narrow_inside(const IndexExpr& condition) {
    for (size_t k = 0; k < shape_.size(); ++k) {
      const IndexExpr place = coordinates_[k].axis.variable();
      if (!shape_[k].is_constant()) continue;
      IndexExpr first = inside_.start[k], end = first + inside_.size[k];
      if (condition == place + condition.offset()) {
        first = max(first, -condition.offset());
      } else if (condition == condition.offset() - place) {
        end = min(end, condition.offset() + 1);
      } else {
        continue;
      }
      inside_.start[k] = first;
      inside_.size[k] = end - first;
      return at_most(1, inside_.size[k]);
    }
    return false;
  }

  Kernel fill(const Box& box, int copy) const {
    Kernel kernel = copy_kernel({load_.dtype, box.size}, load_.buffer, {}, copy, {box.places()});
    kernel.terms[0] = {.dtype = load_.dtype, .literal = Tensor::scalar(load_.dtype, load_.literal.as_double())};
    return kernel;
  }

  const Term load_;
  const Buffer source_;
  Access access_;           // By the coordinates.
  std::vector<Axis> left_;  // The variables that are in no sum.
  std::vector<Coordinate> coordinates_;
  Shape shape_;
  Box inside_;
};

}  // namespace

std::vector<Kernel> read_padded_copy(Kernel& kernel, int load, int64_t slack, Program& program) {
  Term& term = kernel.terms[load];
  Copier copier(kernel, term, program.buffers[term.buffer]);
  if (!copier.find_coordinates()) return {};
  term.buffer = program.add_buffer({Storage::Arena, copier.widen(slack)});
  term.access = {copier.index()};
  term.literal = Tensor(term.dtype, {});
  return copier.kernels(term.buffer);
}

}  // namespace ingot
