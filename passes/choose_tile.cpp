// A larger tile spreads the cost of calls and of loading constants, and takes more scratch. The estimates count
// instructions.
#include <algorithm>
#include <cmath>

#include "passes/layers.h"

namespace ingot {
namespace {

struct Costs {
  double paired, alone;  ///< Of a product, for two pixels at a time and for one.
  double tap;            ///< Of a depthwise product.
  double widened;        ///< Of an input of a patch, in each tile.
  double result;         ///< Of requantizing a sum.
  double channel;        ///< Of a channel's constants, in each tile.
  double copied_bytes;   ///< By a load and a store.
  int64_t most_pixels;
};

constexpr Costs kPlain{3.7, 3.7, 6, 3, 40, 30, 2, 16}, kDsp{0.76, 1, 1.8, 0.95, 9, 7, 4, 16},
    kHelium{0.11, 0.14, 0.65, 0, 2.8, 3, 16, 32};
constexpr double kTileCalls = 55, kStripRow = 25, kStripColumn = 4;
// The depthwise routines reach a whole patch by immediate offsets, and are unrolled over its taps.
constexpr int64_t kMostChannels = 128, kMostDepthwiseChannels = 64, kMostDepthwiseBytes = 4095, kMostTaps = 128;
// Scratch of this size would be worth as much as twice the time. It is less in a layer that holds few bytes of its own.
constexpr double kDearScratch = 24 << 10;

const Costs& costs_of(const Layer& layer) {
  return layer.packing == rt::Packing::Helium ? kHelium : layer.packing == rt::Packing::Dsp ? kDsp : kPlain;
}

double gathering(const Layer& layer, int64_t pixels, int64_t channels) {
  const double moves = std::ceil(static_cast<double>(layer.run_bytes(channels)) / costs_of(layer).copied_bytes);
  const auto columns = static_cast<double>(layer.columns(pixels));
  return layer.gathers ? max_points(layer.rows) * (kStripRow + columns * (kStripColumn + 2 * moves)) : 0;
}

double tile_instructions(const Layer& layer, int64_t pixels, int64_t channels) {
  const Costs& costs = costs_of(layer);
  const auto all = static_cast<double>(pixels), alone = static_cast<double>(pixels % 2);
  const auto pitch = static_cast<double>(layer.pitch(channels));
  const auto depth = static_cast<double>(rt::packed_depth(layer.packing, layer.depth()));
  const double sums =
      layer.depthwise
          ? gathering(layer, pixels, channels) + all * pitch * static_cast<double>(layer.depth()) * costs.tap
          : depth * ((all - alone) * (pitch * costs.paired + costs.widened) + alone * pitch * costs.alone);
  return kTileCalls + sums + pitch * (costs.channel + all * costs.result * (layer.stores_directly ? 1 : 2));
}

// Over the whole tiles of an axis and the smaller one that may follow, which is more code.
template <class Cost>
double over_tiles(const Axis& axis, int64_t tile, Cost cost) {
  const int64_t whole = axis.max_extent() / tile, rest = axis.max_extent() % tile;
  const double total = static_cast<double>(whole) * cost(tile);
  return rest == 0 ? total : 1.02 * (total + cost(rest));
}

double instructions(const Layer& layer) {
  const double row = over_tiles(layer.pixel, layer.tile_pixels, [&](int64_t pixels) {
    return (layer.depthwise ? 0 : gathering(layer, pixels, 1)) +
           over_tiles(layer.channel, layer.tile_channels,
                      [&](int64_t channels) { return tile_instructions(layer, pixels, channels); });
  });
  return row * layer.planes * max_points(layer.outer) * max_points(layer.groups);
}

int64_t most_channels(const Layer& layer) {
  if (!layer.depthwise) return kMostChannels;
  return layer.depth() < 2 || layer.depth() > kMostTaps
             ? 0
             : std::min(kMostDepthwiseChannels, kMostDepthwiseBytes / layer.depth());
}

}  // namespace

bool choose_tile(Layer& layer, const Kernel& kernel, const Program& program) {
  const int64_t tensors =
      program.buffers[kernel.store().buffer].bytes() + program.buffers[kernel.terms[layer.input].buffer].bytes();
  const double dear = std::min(kDearScratch, 1024 + 4 * static_cast<double>(tensors));
  const int64_t group = layer.pitch(1),
                channels = std::min(layer.pitch(layer.channel.max_extent()), most_channels(layer));
  const int64_t pixels = std::min(layer.pixel.max_extent(), costs_of(layer).most_pixels);
  Layer tried = layer;
  double best = HUGE_VAL;
  for (int64_t pitch = group; pitch <= channels; pitch += group) {
    tried.tile_channels = std::min(pitch, layer.channel.max_extent());
    for (tried.tile_pixels = 1; tried.tile_pixels <= pixels; ++tried.tile_pixels) {
      tried.instructions = instructions(tried);
      const double cost = tried.instructions * (1 + static_cast<double>(tried.scratch().end) / dear);
      if (cost >= best) continue;
      best = cost;
      layer = tried;
    }
  }
  return best < HUGE_VAL;
}

void take_smallest_tile(Layer& layer) {
  layer.tile_pixels = 1;
  layer.tile_channels = std::min(layer.pitch(1), layer.channel.max_extent());
  layer.instructions = instructions(layer);
}

}  // namespace ingot
