// Padding is met only near the ends of an axis. So one short tile is put against each end, where it is known which of
// its taps are padding, and the tiles between have no guards.
#include "codegen/run_time_segments.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/run_time_tiles.h"

namespace ingot {
namespace {

using Guards = std::vector<IndexExpr>;

constexpr int64_t kEdgeRows = 3;  // Two such tiles fit in the smallest feature maps.

// No more than the least value. Unlike its range, this lets a size cancel against its quotients.
int64_t lower_bound_of(const IndexExpr& sum) {
  const int64_t plain = sum.range().lo;
  for (const auto& [factor, atom] : sum.summands()) {
    if (atom->kind != Atom::Kind::FloorDiv || !atom->right.is_constant()) continue;
    const int64_t divisor = atom->right.offset();
    const IndexExpr scaled =
        (sum - IndexExpr(factor, atom)) * divisor + factor * (atom->left - (factor > 0 ? divisor - 1 : 0));
    constexpr int64_t kFarFromOverflow = int64_t{1} << 40;
    if (scaled.range().hi > kFarFromOverflow || scaled.range().lo < -kFarFromOverflow) break;
    return std::max(plain, ceil_div(lower_bound_of(scaled), divisor).constant());
  }
  return plain;
}

/// The guards along an axis, which can fail only within `width` of its start or its end.
struct Borders {
  Guards at_start, at_end;
  int64_t width = 0;
};

std::optional<Borders> borders_of(const Kernel& kernel, const Axis& axis) {
  Borders borders;
  for (const Term& term : kernel.terms) {
    for (const IndexExpr& guard : term.access.guard) {
      const std::optional<int64_t> stride = guard.stride(axis.name);
      if (!stride) return {};
      if (*stride == 0) continue;
      const int64_t worst = lower_bound_of(guard.substitute({{axis.name, *stride > 0 ? 0 : axis.extent - 1}}));
      borders.width = std::max(borders.width, ceil_div(-worst, std::abs(*stride)).constant());
      (*stride > 0 ? borders.at_start : borders.at_end).push_back(guard);
    }
  }
  return borders.at_start.empty() && borders.at_end.empty() ? std::nullopt : std::optional(borders);
}

// Tiles of each size in turn, as many as fit. The last size is that of a vector or an element, and covers the rest.
void cover(IndexExpr start, IndexExpr length, const Ints& sizes, const Guards& holds, std::vector<Segment>& segments) {
  const IndexExpr end = start + length;
  for (const int64_t size : llvm::drop_end(sizes)) {
    const IndexExpr trips = floor_div(length, size);
    segments.push_back({start, trips, size, {}, holds});
    start = start + trips * size;
    length = mod(length, size);
  }
  segments.push_back({start, ceil_div(length, sizes.back()), sizes.back(), end, holds});
}

void cover_with_borders(const IndexExpr& extent, const Borders& borders, int64_t edge, const Ints& sizes,
                        std::vector<Segment>& segments) {
  const IndexExpr has_room = clamp(extent - 2 * edge + 1, 0, 1);
  Guards all = borders.at_start;
  llvm::append_range(all, borders.at_end);
  cover(0, max(extent, 0) * (1 - has_room), {sizes.back()}, {}, segments);
  segments.push_back({0, has_room, edge, {}, borders.at_end});
  cover(edge, max(extent - 2 * edge, 0), sizes, all, segments);
  segments.push_back({extent - edge, has_room, edge, {}, borders.at_start});
}

// Whole vectors, or a few rows, that hold all of a border.
int64_t edge_size(const Borders& borders, const Stepping& stepping) {
  const int64_t least = stepping.lanes > 1 ? 1 : std::clamp<int64_t>(stepping.tile / 2, 1, kEdgeRows);
  return ceil_div(std::max(least, borders.width), stepping.lanes).constant() * stepping.lanes;
}

}  // namespace

std::vector<Segment> run_time_segments(const Kernel& kernel, const Axis& axis, const Stepping& stepping) {
  const bool varied = stepping.cuts && !stepping.plain;
  Ints sizes = {stepping.tile, stepping.lanes};
  if (varied && stepping.lanes == 1) sizes.insert(sizes.begin() + 1, short_tile(stepping.tile));
  std::vector<Segment> segments;
  const std::optional<Borders> borders = varied ? borders_of(kernel, axis) : std::nullopt;
  if (borders && edge_size(*borders, stepping) <= stepping.tile) {
    cover_with_borders(axis.extent, *borders, edge_size(*borders, stepping), sizes, segments);
  } else {
    cover(0, max(axis.extent, 0), sizes, {}, segments);
  }
  std::erase_if(segments, [](const Segment& segment) { return segment.trips == 0; });
  return segments;
}

}  // namespace ingot
