// Small tiles, with their sums sliced over the warps, fill the multiprocessors when there are few results. Large ones
// read less for each product. Every shape that fits is tried.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "ir/grid.h"
#include "passes/gpu/contraction_model.h"

namespace ingot {
namespace {

using Axes = std::vector<Axis>;
using rt::TileShape;

constexpr int kMostSharedBytes = 48 << 10, kMostLines = 128, kMostDepth = 256;
// Of the next step's factors, for each thread.
constexpr int kMostFetched = 32;
// In one step on plain cores. Its code is unrolled, and should stay in the instruction cache.
constexpr int kMostProducts = 1024 * kBlockThreads;
// For an address, its guards, the load, and the store to shared memory.
constexpr double kFetchInstructions = 10;
// Besides the sums and what is fetched, as ptxas reports them.
constexpr double kLoopRegisters = 60;
constexpr double kScoreInstructions = 30;
// The depth of a tensor core's factors.
constexpr int kFragmentBytes = 32;
constexpr std::array<std::pair<int, int>, 9> kWarpTiles = {
    {{32, 64}, {32, 32}, {16, 64}, {16, 32}, {32, 16}, {16, 16}, {32, 8}, {16, 8}, {8, 16}}};

/// A factor, and what it costs to read.
struct Reading {
  Factor factor;
  double bytes = 0;  ///< For each element.
  double loads = 1;  ///< Instructions for each run.
};

// Threads go the way in which the largest operand lies. Weights lie as they are asked to.
Reading reading_of(const ContractionModel& model, int term, Axes lines, const Axes& depth) {
  std::vector<Traffic> loads = model.loads_of(term);
  Reading reading{{term, std::move(lines)}};
  if (loads.empty()) return reading;
  const Traffic& main = *std::ranges::max_element(loads, {}, &Traffic::buffer_bytes);
  Factor& factor = reading.factor;
  const Stride down = main.along(depth.back().name);
  const Stride across = factor.lines.empty() ? Stride{} : main.along(factor.lines.back().name);
  factor.along_depth = main.packable ? !has_runs(factor.lines) && has_runs(depth)
                                     : across.bytes == 0 || (down.bytes > 0 && down.bytes <= across.bytes);
  const Stride stride = factor.along_depth ? down : across;
  if (main.packable ? has_runs(factor.along_depth ? depth : factor.lines) : stride.wide) factor.width = kRun;
  reading.bytes = main.packable ? main.element_bytes : std::clamp(stride.bytes, main.element_bytes, kSectorBytes);
  reading.loads = static_cast<double>(loads.size());
  return reading;
}

/// A product for which a tile is sought.
class Tiler {
 public:
  Tiler(const ContractionModel& model, int sum, Reading left, Reading right)
      : left_(std::move(left)),
        right_(std::move(right)),
        sum_(sum),
        integers_(model.kernel.terms[sum].dtype != DType::F32),
        precision_(integers_ ? Precision::F32 : model.precision()) {}

  TiledProduct with(const TileShape& shape) const { return {sum_, left_.factor, right_.factor, precision_, shape}; }

  /// Those that take at most so much shared memory.
  std::vector<TileShape> shapes(double depth, int64_t most_bytes) const {
    std::vector<TileShape> all;
    for (const auto& [warp_rows, warp_columns] : kWarpTiles) {
      if (precision_ != Precision::F32 && std::min(warp_rows, warp_columns) < kFragmentSide) continue;
      for (int down = 1; down <= TileShape::kWarps; down *= 2) {
        for (int across = 1; down * across <= TileShape::kWarps; across *= 2) {
          add_depths(all,
                     {down * warp_rows, across * warp_columns, 0, warp_rows, warp_columns, 2, left_.factor.along_depth,
                      right_.factor.along_depth, static_cast<int>(size_of(stored_as(precision_))),
                      precision_ != Precision::F32},
                     depth, most_bytes);
        }
      }
    }
    return all;
  }

  /// Up to where the sums are in shared memory.
  BlockCost cost(const TileShape& shape, double depth) const {
    const double steps = std::ceil(depth / shape.depth), lines = shape.rows + shape.columns;
    const double fetches =
        fetch_instructions(left_, shape.rows, shape) + fetch_instructions(right_, shape.columns, shape);
    const double products = static_cast<double>(shape.rows) * shape.columns * shape.depth;
    const double reads = read_instructions(shape);
    const double issue = kIssueCycles * (fetches + reads) + products / products_per_cycle();
    // A warp's wide read takes four cycles, or two where its threads share addresses.
    const double near = TileShape::kWarps * reads * (shape.for_tensor_cores ? 4 : 2) +
                        lines * shape.depth * shape.element_bytes / kNearBytesPerCycle;
    const double busy =
        busy_cycles(issue, near, far_bytes(left_, shape.rows, shape) + far_bytes(right_, shape.columns, shape));
    const double publish = 2.0 * shape.slices() * shape.rows * shape.columns * sizeof(float) / kNearBytesPerCycle;
    const double step = std::max(busy, kLoadLatency) + kBarrierCycles * (3 - shape.stages);
    const int sums = shape.warp_rows * shape.warp_columns / kWarpThreads;
    return {steps * busy + publish, kLoadLatency + (steps - 1) * step + busy + publish + 2 * kBarrierCycles,
            kLoopRegisters + sums + 2 * fetched(shape)};
  }

 private:
  void add_depths(std::vector<TileShape>& all, TileShape shape, double depth, int64_t most_bytes) const {
    if (std::max(shape.rows, shape.columns) > kMostLines || shape.band_rows() < shape.warp_rows) return;
    const int least = !shape.for_tensor_cores ? kRun : kFragmentBytes / shape.element_bytes;
    for (shape.depth = std::max(least * shape.slices(), 8); shape.depth <= kMostDepth; shape.depth *= 2) {
      if (fetched(shape) > kMostFetched ||
          (!shape.for_tensor_cores && shape.rows * shape.columns * shape.depth > kMostProducts))
        return;
      shape.stages = depth > shape.depth ? 2 : 1;
      if (shape.bytes() > most_bytes) shape.stages = 1;
      if (shape.bytes() <= most_bytes) all.push_back(shape);
      if (shape.depth >= depth) return;
    }
  }

  // Single elements each keep an address too.
  int fetched(const TileShape& shape) const {
    const auto slots = [](const Reading& reading, int lines) { return lines * (reading.factor.width == 1 ? 2 : 1); };
    return (slots(left_, shape.rows) + slots(right_, shape.columns)) * shape.depth / kBlockThreads;
  }

  static double fetch_instructions(const Reading& reading, int lines, const TileShape& shape) {
    return std::ceil(static_cast<double>(lines) * shape.depth / reading.factor.width / kBlockThreads) * reading.loads *
           kFetchInstructions;
  }

  static double far_bytes(const Reading& reading, int lines, const TileShape& shape) {
    const auto [inner, outer] =
        reading.factor.along_depth ? std::pair(shape.depth, lines) : std::pair(lines, shape.depth);
    return outer * std::max(inner * reading.bytes, kSectorBytes);
  }

  // From shared memory, for each thread and step.
  static double read_instructions(const TileShape& shape) {
    const double depth = static_cast<double>(shape.depth) / shape.slices();
    if (shape.for_tensor_cores)
      return depth * (shape.warp_rows + shape.warp_columns) * shape.element_bytes / (kWarpThreads * kWideBytes);
    const auto reads = [](double lines, bool along_depth) {
      return along_depth ? lines / kRun : std::ceil(lines / kRun);
    };
    return depth * (reads(shape.warp_rows / 4.0, shape.left_along_depth) +
                    reads(shape.warp_columns / 8.0, shape.right_along_depth));
  }

  double products_per_cycle() const {
    return integers_ ? 64 : precision_ == Precision::F32 ? 128 : precision_ == Precision::Tf32 ? 512 : 1024;
  }

  const Reading left_, right_;
  const int sum_;
  const bool integers_;
  const Precision precision_;
};

/// The kernel's axes that `test` accepts.
template <class Test>
Axes axes_where(const ContractionModel& model, Test test) {
  Axes axes;
  std::ranges::copy_if(model.kernel.axes, std::back_inserter(axes), test);
  return axes;
}

// With the epilogue.
double total_cycles(const ContractionModel& model, const TiledPlan& plan, const TileShape& shape, BlockCost cost) {
  const Axes &rows = plan.product.left.lines, &columns = plan.product.right.lines;
  const Traffic store = model.traffic_of(static_cast<int>(model.kernel.terms.size()) - 1);
  const double stride = columns.empty() ? kSectorBytes : store.along(columns.back().name).bytes;
  const double results = shape.rows * shape.columns;
  const double finish = std::max(results * std::min(stride, kSectorBytes) / kFarBytesPerCycle,
                                 kIssueCycles * model.epilogue * std::max<double>(results / kBlockThreads, plan.width));
  cost.busy += finish;
  cost.alone += finish + kLoadLatency;
  return model.cycles(max_points(plan.batches) * std::ceil(max_points(rows) / shape.rows) *
                          std::ceil(max_points(columns) / shape.columns),
                      cost);
}

void pack(const ContractionModel& model, Contraction& contraction, const Axes& batches, const Factor& factor,
          const Axes& depth) {
  model.pack(contraction, factor.term,
             {batches, factor.along_depth ? factor.lines : depth, factor.along_depth ? depth : factor.lines});
  if (contraction.packing.contains(factor.term) && is_narrow(stored_as(model.precision())) &&
      model.kernel.terms[factor.term].dtype == DType::F32)
    contraction.packing.at(factor.term).dtype = stored_as(model.precision());
}

/// The quickest shape that `fits`, for a product of this depth.
template <class Fits>
std::optional<TileShape> best_shape(const Tiler& tiler, double depth, int64_t most_bytes, Fits fits) {
  std::vector<TileShape> shapes = tiler.shapes(depth, most_bytes);
  std::erase_if(shapes, [&](const TileShape& shape) { return shape.band_rows() < shape.rows || !fits(shape); });
  if (shapes.empty()) return {};
  return std::ranges::min(shapes, {}, [&](const TileShape& shape) {
    const BlockCost cost = tiler.cost(shape, depth);
    return cost.busy + cost.alone;
  });
}

}  // namespace

std::optional<Contraction> plan_tiles(const ContractionModel& model, Dot dot) {
  const auto lines_of = [&](int other) {
    return axes_where(model, [&](auto& axis) { return !model.follows(other, axis); });
  };
  const Axes batches =
      axes_where(model, [&](auto& axis) { return model.follows(dot.left, axis) && model.follows(dot.right, axis); });
  if (lines_of(dot.left).empty() || lines_of(dot.right).empty()) return {};
  // The epilogue runs along the columns, so they are where results lie closest.
  const Axis last = axes_where(model, [&](auto& axis) { return std::ranges::count(batches, axis) == 0; }).back();
  if (model.follows(dot.left, last)) dot = dot.swapped();
  const Axes& depth = model.depth_of(dot.sum);
  const Tiler tiler(model, dot.sum, reading_of(model, dot.left, lines_of(dot.right), depth),
                    reading_of(model, dot.right, lines_of(dot.left), depth));
  TiledPlan plan{batches, tiler.with({}), has_runs({last}) ? kRun : 1};
  Contraction best{.cycles = HUGE_VAL};
  for (const TileShape& shape : tiler.shapes(max_points(depth), kMostSharedBytes)) {
    const double cycles = total_cycles(model, plan, shape, tiler.cost(shape, max_points(depth)));
    if (cycles >= best.cycles) continue;
    best.cycles = cycles;
    plan.product.shape = shape;
  }
  for (const Factor& factor : {plan.product.left, plan.product.right}) pack(model, best, batches, factor, depth);
  best.plan = std::move(plan);
  return best;
}

Contraction plan_attention(const ContractionModel& model, const Attention& terms) {
  const auto is_feature = [&](const Axis& axis) { return !model.follows(terms.score, axis); };
  const auto is_batch = [&](const Axis& axis) {
    return !is_feature(axis) && (model.follows(terms.match.right, axis) || model.follows(terms.mix.right, axis));
  };
  const Axes batches = axes_where(model, is_batch), features = axes_where(model, is_feature);
  const Axes queries = axes_where(model, [&](auto& axis) { return !is_feature(axis) && !is_batch(axis); });
  const Axes &keys = model.depth_of(terms.mix.sum), &depth = model.depth_of(terms.match.sum);
  const Tiler match(model, terms.match.sum, reading_of(model, terms.match.left, queries, depth),
                    reading_of(model, terms.match.right, keys, depth));
  const Tiler mix(model, terms.mix.sum, {{terms.mix.left, queries, true, kRun}},
                  reading_of(model, terms.mix.right, features, keys));

  Contraction best{.cycles = HUGE_VAL};
  for (const int rows : {16, 32, 64}) {
    for (const int tile_keys : {32, 64, 128}) {
      const int lanes = kBlockThreads / rows;
      const auto columns =
          static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp(max_points(features), 16.0, 128.0))));
      const int64_t room = kMostSharedBytes - rt::TileShape{rows, tile_keys}.weight_bytes();
      const auto first = best_shape(match, max_points(depth), room, [&](const TileShape& shape) {
        return shape.rows == rows && shape.columns == tile_keys;
      });
      const auto second = best_shape(mix, tile_keys, room, [&](const TileShape& shape) {
        return shape.rows == rows && shape.columns == columns && shape.depth <= tile_keys;
      });
      if (!first || !second) continue;
      const AttentionPlan plan{{batches, mix.with(*second), has_runs(features) && columns >= kRun * lanes ? kRun : 1},
                               terms,
                               match.with(*first)};
      const BlockCost a = match.cost(*first, max_points(depth)), b = mix.cost(*second, tile_keys);
      const double tiles = std::ceil(max_points(keys) / tile_keys);
      const double softmax = kIssueCycles * kScoreInstructions * tile_keys / lanes;
      const double cycles = total_cycles(model, plan, *second,
                                         {tiles * (a.busy + softmax + b.busy), tiles * (a.alone + softmax + b.alone),
                                          std::max(a.registers, b.registers) + rows * columns / double{kBlockThreads}});
      if (cycles < best.cycles) best = {plan, {}, cycles};
    }
  }
  require(best.cycles < HUGE_VAL, "internal error: no tile fits attention");
  const auto& plan = std::get<AttentionPlan>(best.plan);
  pack(model, best, batches, plan.match.left, depth);
  pack(model, best, batches, plan.match.right, depth);
  pack(model, best, batches, plan.product.right, keys);
  return best;
}

}  // namespace ingot
