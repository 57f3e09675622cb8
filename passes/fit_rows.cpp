#include "passes/fit_rows.h"

#include <algorithm>

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr int kGatheredAtOnce = 4, kMostGatherTerms = 16;
// From here on, the back end gives one row several accumulators.
constexpr int64_t kVectorsInLongRow = 8;

// It does so little for each element that the loop around that would take half of the time.
bool is_short_gather(const Kernel& kernel) {
  const auto reduces = [](const Term& term) { return term.kind == Kind::Reduce; };
  return kernel.kind == KernelKind::Gather && kernel.terms.size() <= kMostGatherTerms &&
         std::ranges::none_of(kernel.terms, reduces) && !kernel.axes.empty() &&
         kernel.axes.back().extent.is_constant() && kernel.axes.back().max_extent() >= int64_t{2} * kGatheredAtOnce;
}

// Read one after another, such rows are one stream for the processor to fetch ahead.
bool reduces_long_rows_apart(const Kernel& kernel) {
  const int anchor = kernel.anchor();
  if (anchor < 0 || kernel.terms[anchor].axes.empty()) return false;
  const Term& reduction = kernel.terms[anchor];
  const Axis& along = reduction.axes.back();
  const auto is_shared = [&](const Term& term) {
    return term.kind == Kind::Load && term.access.uses(along.name) && !term.access.uses(kernel.schedule.row_axis);
  };
  return reduction.lanes > 1 && along.max_extent() >= kVectorsInLongRow * reduction.lanes &&
         std::ranges::none_of(kernel.terms, is_shared);
}

}  // namespace

void fit_rows(Kernel& kernel, const Target& target) {
  Schedule& schedule = kernel.schedule;
  if (target.is_microcontroller() || !schedule.vector_axis.empty()) return;
  if (is_short_gather(kernel)) {
    schedule.row_axis = kernel.axes.back().name;
    schedule.rows = kGatheredAtOnce;
  } else if (reduces_long_rows_apart(kernel)) {
    schedule.row_axis.clear();
    schedule.rows = 1;
  }
}

}  // namespace ingot
