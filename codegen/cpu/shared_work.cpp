#include "codegen/cpu/shared_work.h"

#include <algorithm>

#include "ir/sharing.h"

namespace ingot {
namespace {

IndexExpr points_of(std::span<const Axis> axes) { return element_count(extents_of({axes.begin(), axes.end()})); }

}  // namespace

std::vector<std::string> sharing_parameters(const Kernel& kernel) {
  if (!kernel.sharing) return {};
  if (!kernel.stages.empty()) return {"const ingot_parallel* parallel"};
  return {"[[maybe_unused]] Index first", "[[maybe_unused]] Index end"};
}

std::string finish_call(const std::string& begun, const Kernel& kernel, const char* team) {
  if (!kernel.sharing) return begun + ")";
  if (!kernel.stages.empty()) return cat(begun, ", ", team, ")");
  return cat("share<", kernel.sharing->threads, ">(", team, ", ", c_index(points_of(shared_axes(kernel))), ", ",
             kernel.sharing->grain, ", [&](Index first, Index end) { return ", begun, ", first, end); })");
}

SharedLoops::SharedLoops(const Kernel& kernel) : axes_(shared_axes(kernel)), places_(axes_.size() + 1) {}

bool SharedLoops::cuts(const Axis& axis) const { return std::ranges::count(axes_, axis.name, &Axis::name) > 0; }

void SharedLoops::open(const Axis& axis, const Segment& segment, const std::string& variable, Code& code) {
  const size_t level = std::ranges::find(axes_, axis.name, &Axis::name) - axes_.begin();
  const Place& outer = places_[level];
  const IndexExpr each = points_of(std::span(axes_).subspan(level + 1)) * outer.points;
  const IndexExpr start = outer.before + segment.start * each, trip = each * segment.size;
  const auto past_start = [&](const char* name) {
    return max(IndexExpr::variable(name, {0, points_of(axes_).range().hi}) - start, 0);
  };
  // An outer trip is entered if any of its points is the call's.
  const IndexExpr first = (level + 1 == axes_.size() ? ceil_div : floor_div)(past_start("first"), trip);
  const IndexExpr end = min(ceil_div(past_start("end"), trip), segment.trips);
  code.open("for (Index ", variable, " = ", c_index(first), ", ", variable, "_end = ", c_index(end), "; ", variable,
            " < ", variable, "_end; ++", variable, ")");
  places_[level + 1] = {start + counter(variable, segment.trips) * trip, outer.points * segment.size};
}

}  // namespace ingot
