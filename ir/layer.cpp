#include "ir/layer.h"

#include <llvm/Support/MathExtras.h>

namespace ingot {
namespace {

int64_t points(const std::vector<Axis>& axes) { return static_cast<int64_t>(max_points(axes)); }
int64_t in_words(int64_t bytes) { return static_cast<int64_t>(llvm::alignTo(bytes, 4)); }

}  // namespace

Access Layer::access_of(const Term& term, const Program& program) const {
  Access access = term.access;
  if (term.touches_memory()) access.index = {program.buffers[term.buffer].address(access.index)};
  return access.substitute(renamed);
}

int64_t Layer::depth() const { return column.max_extent() * points(rows) * points(runs); }

int64_t Layer::run_bytes(int64_t channels) const { return depthwise ? pitch(channels) : points(runs); }

int64_t Layer::column_bytes(int64_t channels) const { return points(rows) * run_bytes(channels); }

int64_t Layer::table_bytes(int64_t channels) const {
  const int64_t scales = !requantization ? 0 : pitch(requantization->shared ? 1 : channels);
  return 4 * pitch(channels) + 5 * scales;
}

int64_t Layer::constant_bytes(int64_t channels) const {
  return table_bytes(channels) +
         (depthwise ? 2 * pitch(channels) * depth() : in_words(channels) * rt::packed_depth(packing, depth()));
}

int64_t Layer::group_bytes() const {
  const int64_t whole = channel.max_extent() / tile_channels, rest = channel.max_extent() % tile_channels;
  return whole * constant_bytes(tile_channels) + (rest > 0 ? constant_bytes(rest) : 0);
}

ScratchLayout Layer::scratch() const {
  const int64_t elements = tile_pixels * pitch(tile_channels), padded = rt::packed_depth(packing, depth());
  const int64_t strip = columns(tile_pixels) * column_bytes(tile_channels) + (depthwise ? 0 : padded - depth());
  const bool widens = (packing == rt::Packing::Dsp || packing == rt::Packing::Stacked) && !depthwise && tile_pixels > 1;
  ScratchLayout layout{.bytes = 4 * elements * planes, .sums_apart = 4 * elements, .strips_apart = in_words(strip)};
  layout.strip = layout.bytes + (requantization && !stores_directly ? elements : 0);
  layout.panel = layout.strip + (gathers ? layout.strips_apart * planes : 0);
  layout.end = layout.panel + (widens ? 4 * padded : 0);
  return layout;
}

}  // namespace ingot
