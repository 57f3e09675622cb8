#include "passes/convolution.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <numeric>

#include "ir/attention.h"
#include "passes/loops.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

bool is_plain_load(const Term& term) {
  return term.kind == Kind::Load && term.dtype == DType::F32 && term.operands.empty() && term.literal.as_double() == 0;
}

// Every position up to the last must be one that the window reads, or a NaN between them would count.
std::optional<Slide> slide_of(const Access& signal, const Axis& axis, const Axis& tap) {
  std::optional<Slide> found;
  for (const IndexExpr& expr : llvm::concat<const IndexExpr>(signal.index, signal.guard)) {
    const std::optional<int64_t> stride = expr.stride(axis.name), dilation = expr.stride(tap.name);
    if (stride == 0 && dilation == 0) continue;
    if (!stride || !dilation || *stride * *dilation <= 0) return {};
    const int64_t unit = std::gcd(*stride, *dilation);
    const Slide slide{axis, tap, std::abs(*stride) / unit, std::abs(*dilation) / unit};
    if (found && (found->stride != slide.stride || found->dilation != slide.dilation)) return {};
    found = slide;
  }
  const bool dense = found && std::min(found->stride, found->dilation) == 1 && found->stride < tap.max_extent() &&
                     (found->dilation == 1 || found->dilation <= axis.extent.range().lo);
  return dense ? found : std::nullopt;
}

bool find_operands(Convolution& found, const Program& program) {
  const std::optional<Dot> dot = dot_at(found.kernel, found.sums);
  if (!dot) return false;
  found.signal = found.kernel.terms[dot->left];
  found.weights = found.kernel.terms[dot->right];
  if (!is_plain_load(found.signal) || !is_plain_load(found.weights)) return false;
  const auto storage = [&](const Term& load) { return program.buffers[load.buffer].storage; };
  if (storage(found.signal) == Storage::Weight) std::swap(found.signal, found.weights);
  Names names;
  found.weights.access.collect_variables(names);
  return storage(found.weights) == Storage::Weight && std::ranges::none_of(names, is_symbol);
}

void sort_axes(Convolution& found) {
  found.channels = found.kernel.terms[found.sums].axes;
  for (const Axis& axis : found.kernel.axes) {
    std::optional<Slide> slide;
    const bool filters = found.weights.access.uses(axis.name);
    for (const Axis& tap : found.channels) {
      if (!slide && !filters) slide = slide_of(found.signal.access, axis, tap);
    }
    if (slide)
      std::erase(found.channels, found.slides.emplace_back(*slide).tap);
    else
      (filters ? found.filters : found.batches).push_back(axis);
  }
}

}  // namespace

Bindings Slide::reading(const IndexExpr& position) const {
  return {{axis.name, stride == 1 ? position : 0}, {tap.name, stride == 1 ? 0 : position}};
}

std::optional<Convolution> find_convolution(const Kernel& kernel, const Program& program) {
  if (kernel.kind != KernelKind::Conv || std::ranges::count(kernel.terms, Kind::Reduce, &Term::kind) != 1) return {};
  Convolution found{kernel};
  split_axes(found.kernel);
  found.sums = found.kernel.anchor();
  if (found.sums < 0 || !find_operands(found, program) || !is_static(extents_of(found.kernel.terms[found.sums].axes)))
    return {};
  sort_axes(found);
  const IndexExpr address = program.buffers[found.signal.buffer].address(found.signal.access.index);
  std::ranges::stable_sort(found.slides, std::greater{},
                           [&](const Slide& slide) { return distance_along(address, slide.axis); });
  return !found.slides.empty() && is_static(extents_of(found.filters)) ? std::optional(found) : std::nullopt;
}

}  // namespace ingot
