// Along one or two of a convolution's axes, tiles of the signal are transformed, multiplied point by point with
// transformed weights, and transformed back. Each of those steps is a plain contraction, and so an ordinary stage.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "passes/batch_groups.h"
#include "passes/convolution.h"
#include "passes/loops.h"
#include "passes/recipes.h"
#include "passes/term_edits.h"
#include "passes/term_values.h"
#include "passes/toom_cook.h"

namespace ingot {
namespace {

using Axes = std::vector<Axis>;

constexpr int64_t kMostPointsTogether = 49;  // Keeps the error near 5e-6 of the largest result.
constexpr double kWorthwhile = 0.8;
constexpr double kLeastProducts = 1 << 20;
// Transformed weights are larger. A byte more is charged its time from main memory, and as much again for its room.
constexpr double kCyclesPerWeightByte = 0.3;
// Weights that do not stay in cache should meet this many tiles each time that they are fetched.
constexpr int64_t kTilesPerFetch = 56;

/// How one slide is tiled: `outputs` from `taps`. A longer window is summed in chunks, which share their tiles. The
/// phases of a dilation are tiles of their own, and those of a stride are more channels.
struct Tiling : Slide {
  int number = 0;
  int64_t outputs = 1, taps = 1;

  bool transforms() const { return outputs > 1; }
  int64_t points() const { return outputs + taps - 1; }
  int64_t phases() const { return transforms() ? stride * dilation : 1; }
  int64_t chunks() const { return transforms() ? llvm::divideCeilSigned(tap.max_extent(), stride * taps) : 1; }
  /// How many tiles are interleaved, and how much of the result they cover together.
  int64_t twins() const { return transforms() ? dilation : 1; }
  int64_t span() const { return outputs * twins(); }

  Axis named(char letter, const IndexExpr& extent) const { return {cat(letter, number), extent}; }
  Axis point() const { return named('p', points()); }
  Axis phase() const { return named('q', phases()); }
  Axis chunk() const { return named('j', chunks()); }
  Axis tiles() const { return named('b', ceil_div(axis.extent, span())); }
};

using Plan = std::vector<Tiling>;

/// How much there is of each thing, for one position along the batches.
struct Amounts {
  double tiles = 1, inputs = 1, sums = 1, weights = 1;

  Amounts(const Convolution& convolution, const Plan& plan) {
    double points = 1, depth = max_points(convolution.channels);
    inputs = depth;
    for (const Axis& filter : convolution.filters) {
      if (convolution.signal.access.uses(filter.name)) inputs *= static_cast<double>(filter.max_extent());
    }
    for (const Tiling& tiling : plan) {
      tiles *= static_cast<double>(tiling.tiles().max_extent() * tiling.twins());
      points *= static_cast<double>(tiling.points());
      inputs *= static_cast<double>(tiling.stride);
      depth *= static_cast<double>(tiling.transforms() ? tiling.chunks() * tiling.stride : tiling.tap.max_extent());
    }
    inputs *= points;
    sums = points * max_points(convolution.filters);
    weights = sums * depth;
  }
};

// How many of the estimate's items are planned for alone, and so each fetch the weights.
double lone_items(const Convolution& convolution) {
  return static_cast<double>(run_time_batch(convolution).value_or(Axis{"", 1}).max_extent());
}

Tensor tensor_of(const Matrix& matrix) {
  Tensor tensor(DType::F32, {std::ssize(matrix), std::ssize(matrix[0])});
  auto next = tensor.mutable_elements<float>().begin();
  for (const std::vector<double>& row : matrix) next = std::ranges::copy(row, next).out;
  return tensor;
}

// The first axis of `weights` runs through a tile's taps, and that of the result through its points.
Tensor transform_weights(const Tensor& weights, const Plan& plan) {
  Matrix matrix = {{1}};
  for (const Tiling& tiling : plan) matrix = kronecker(matrix, toom_cook(tiling.outputs, tiling.taps).taps);
  const int64_t rest = weights.size() / std::ssize(matrix[0]);
  Tensor result(DType::F32, {std::ssize(matrix), rest});
  const std::span<const float> from = weights.elements<float>();
  auto next = result.mutable_elements<float>().begin();
  for (const std::vector<double>& row : matrix) {
    for (int64_t k = 0; k < rest; ++k) {
      double sum = 0;
      for (size_t tap = 0; tap < row.size(); ++tap) sum += row[tap] * from[tap * rest + k];
      *next++ = static_cast<float>(sum);
    }
  }
  return result;
}

void replace(Axes& axes, const std::string& name, const Axes& by) {
  axes.insert(axes.erase(std::ranges::find(axes, name, &Axis::name)), by.begin(), by.end());
}

class Winograd {
 public:
  Winograd(Stager& stager, const Convolution& convolution, const Plan& plan, const Program& program)
      : stager_(stager), convolution_(convolution), plan_(plan), program_(program) {}

  void run() {
    cut_into_blocks();
    Area area = signal();
    for (const Tiling& tiling : plan_) area = transform_signal(area, tiling);
    area = multiply(area);
    for (const Tiling& tiling : llvm::reverse(plan_)) area = transform_back(area, tiling);
    finish(area);
    const double added = 4 * Amounts(convolution_, plan_).weights -
                         static_cast<double>(program_.buffers[convolution_.weights.buffer].bytes());
    stager_.charge(lone_items(convolution_) * kCyclesPerWeightByte * std::max(added - kBlockBytes, 0.0));
    stager_.discount(kWorthwhile);
  }

 private:
  void cut_into_blocks() {
    const Amounts amounts(convolution_, plan_);
    auto tiles = static_cast<int64_t>(kBlockBytes / (6 * (amounts.inputs + amounts.sums)));
    if (4 * amounts.weights > 2 * kBlockBytes) tiles = std::max(tiles, kTilesPerFetch);
    Axes axes = convolution_.batches;
    if (const std::optional<Axis> batch = run_time_batch(convolution_)) {
      cuts_.emplace(batch->name, stager_.cut(*batch, 1));
      std::erase(axes, *batch);
    }
    for (const Tiling& tiling : plan_) {
      axes.push_back(tiling.tiles());
      // Each block transforms again the tiles that its chunks share with the next.
      tiles = std::max(tiles / tiling.twins(), 2 * (tiling.chunks() - 1));
    }
    for (const Cut& cut : stager_.cut_evenly(axes, tiles)) cuts_.emplace(cut.whole.name, cut);
  }

  const Cut& cut_of(const Tiling& tiling) const { return cuts_.at(tiling.tiles().name); }
  /// A block's tiles, with those after it that its chunks reach.
  Axis tiles_read(const Tiling& tiling) const {
    return tiling.named('b', cut_of(tiling).local().extent + tiling.chunks() - 1);
  }
  Axis positions_read(const Tiling& tiling) const {
    const IndexExpr tiles = tiles_read(tiling).extent;
    return tiling.named('x', tiling.transforms()
                                 ? ((tiles - 1) * tiling.outputs + tiling.points()) * tiling.phases()
                                 : (tiles - 1) * tiling.stride + (tiling.tap.max_extent() - 1) * tiling.dilation + 1);
  }

  // The scratch keeps the order that the layout has given the operand.
  Axes in_order_of(const Term& term, Axes axes) const {
    const IndexExpr address = program_.buffers[term.buffer].address(term.access.index);
    std::ranges::stable_sort(axes, std::greater{}, [&](const Axis& axis) { return distance_along(address, axis); });
    for (Axis& axis : axes) {
      if (cuts_.contains(axis.name)) axis = cuts_.at(axis.name).local();
    }
    return axes;
  }

  // The part that one block reads, with zeros past the end.
  Area signal() const {
    const Axes axes = axes_used(joined({convolution_.kernel.axes, convolution_.channels}), convolution_.signal.access);
    Area area{in_order_of(convolution_.signal, axes), convolution_.signal};
    Bindings local;
    Access within;
    for (const Axis& batch : convolution_.batches) {
      const Cut& cut = cuts_.at(batch.name);
      within.keep_within(local[batch.name] = cut.start + cut.local().variable(), batch.extent);
    }
    for (const Tiling& tiling : plan_) {
      const Axis positions = positions_read(tiling);
      const IndexExpr position = cut_of(tiling).start * tiling.span() * tiling.stride + positions.variable();
      replace(area.axes, tiling.axis.name, {positions});
      local.merge(tiling.reading(position));
      within.keep_if(tiling.last_position() - position);
    }
    area.load = area.at(local);
    for (const IndexExpr& condition : within.guard) area.load.access.keep_if(condition);
    return area;
  }

  Term matrix(const Matrix& values, const Axis& point, const Axis& element) {
    return stager_.constant({point, element}, [values] { return tensor_of(values); }).load;
  }

  Area transform_signal(const Area& from, const Tiling& tiling) {
    if (!tiling.transforms()) return from;
    const Axis tiles = tiles_read(tiling), element = tiling.named('e', tiling.points());
    Axes axes = from.axes;
    const std::string positions = positions_read(tiling).name;
    const bool phases_outside = tiling.stride > 1 && axes.back().name == positions;
    replace(axes, positions, phases_outside ? Axes{tiling.phase(), tiles} : Axes{tiles, tiling.phase()});
    axes.insert(axes.begin() + planes_++, tiling.point());
    const Area to = stager_.allocate_in_turn(axes, planes_);
    const IndexExpr position =
        (tiles.variable() * tiling.outputs + element.variable()) * tiling.phases() + tiling.phase().variable();
    stager_.contract(to, from.at({{positions, position}}),
                     matrix(toom_cook(tiling.outputs, tiling.taps).inputs, tiling.point(), element), {element});
    return to;
  }

  Term weights(const Axes& reduced) {
    Axes points, taps, rest = convolution_.filters;
    llvm::append_range(rest, reduced);
    Access access = convolution_.weights.access;
    for (const Tiling& tiling : plan_) {
      if (!tiling.transforms()) continue;
      points.push_back(tiling.point());
      const IndexExpr step =
          tiling.chunk().variable() * tiling.taps + taps.emplace_back(tiling.named('e', tiling.taps)).variable();
      const IndexExpr tap = step * tiling.stride + (tiling.stride > 1 ? tiling.phase().variable() : 0);
      access = access.substitute({{tiling.tap.name, tap}});
      access.keep_within(tap, tiling.tap.extent);
    }
    llvm::append_range(points, rest);
    llvm::append_range(taps, rest);
    const Tensor data = program_.buffers[convolution_.weights.buffer].data;
    const auto make = [=, plan = plan_] { return transform_weights(tabulate(data, access, Tensor(), taps), plan); };
    return stager_.constant(points, make).load;
  }

  Area multiply(const Area& transformed) {
    Axes axes = in_order_of(convolution_.kernel.store(), convolution_.kernel.axes), points;
    Axes reduced = convolution_.channels;
    Bindings read;
    for (const Tiling& tiling : plan_) {
      const Axis tiles = cut_of(tiling).local();
      replace(axes, tiling.axis.name, tiling.dilation > 1 ? Axes{tiles, tiling.phase()} : Axes{tiles});
      reduced.push_back(tiling.transforms() ? tiling.chunk() : tiling.tap);
      if (tiling.stride > 1) reduced.push_back(tiling.phase());
      if (tiling.transforms()) points.push_back(tiling.point());
      read[tiles.name] = tiles.variable() + tiling.chunk().variable();
      read[positions_read(tiling).name] = tiles.variable() * tiling.stride + tiling.tap.variable() * tiling.dilation;
    }
    axes.insert(axes.begin(), points.begin(), points.end());
    const Area sums = stager_.allocate_in_turn(axes, planes_);
    stager_.contract(sums, transformed.at(read), weights(reduced), reduced);
    return sums;
  }

  Area transform_back(const Area& from, const Tiling& tiling) {
    if (!tiling.transforms()) return from;
    const Axis tiles = cut_of(tiling).local(), element = tiling.named('e', tiling.outputs);
    Axes axes = from.axes;
    replace(axes, tiling.point().name, {});
    replace(axes, tiles.name, {tiles, element});
    const Area to = stager_.allocate_in_turn(axes, --planes_);
    stager_.contract(to, from.load, matrix(toom_cook(tiling.outputs, tiling.taps).outputs, tiling.point(), element),
                     {tiling.point()});
    return to;
  }

  // The kernel's own epilogue, on the part of a block that lies within the result.
  void finish(const Area& sums) {
    std::vector<Cut> cuts;
    Bindings stored;
    for (const Axis& batch : convolution_.batches)
      stored[batch.name] = cuts.emplace_back(cuts_.at(batch.name)).part().variable();
    for (const Tiling& tiling : plan_) {
      const Cut& tiles = cut_of(tiling);
      cuts.push_back({tiling.axis, tiles.size * tiling.span(), tiles.start * tiling.span()});
      // Tiles, their elements and their phases follow each other in memory, so the innermost can count them all.
      const Axes parts = {tiles.local(), tiling.named('e', tiling.outputs), tiling.named('q', tiling.twins())};
      for (const Axis& part : parts) stored[part.name] = 0;
      if (const Axes present = without_ones(parts); !present.empty())
        stored[present.back().name] = cuts.back().part().variable();
    }
    Kernel last = convolution_.kernel;
    narrow(last, cuts);
    last.terms[convolution_.sums] = sums.at(stored);
    stager_.finish(std::move(last));
  }

  Stager& stager_;
  const Convolution& convolution_;
  const Plan& plan_;
  const Program& program_;
  std::map<std::string, Cut> cuts_;
  int planes_ = 0;
};

std::vector<Tiling> tilings_of(const Tiling& plain) {
  std::vector<Tiling> all = {plain};
  const int64_t taps = llvm::divideCeilSigned(plain.tap.max_extent(), plain.stride);
  for (int64_t outputs = 2; outputs < kMostPoints; ++outputs) {
    for (const int64_t chunk : {taps, outputs}) {
      if (chunk <= taps && outputs + chunk - 1 <= kMostPoints) all.push_back({plain, plain.number, outputs, chunk});
    }
  }
  return all;
}

// In multiplications. It only picks the sizes of tiles, among plans that transform the same axes.
double rough_cost(const Convolution& convolution, const Plan& plan, double lanes) {
  const Amounts amounts(convolution, plan);
  double passes = 0;
  for (const Tiling& tiling : plan) passes += tiling.transforms() ? static_cast<double>(tiling.points() + 4) : 0;
  return max_points(convolution.batches) * amounts.tiles *
             (amounts.weights + passes * (amounts.inputs + amounts.sums)) +
         4 * amounts.weights * lone_items(convolution) * kCyclesPerWeightByte * lanes;
}

// Vectors along the signal's innermost axis could not be taken from each tile's neighbouring elements.
bool is_innermost(const Slide& slide, const Term& signal, const Program& program) {
  return distance_along(program.buffers[signal.buffer].address(signal.access.index), slide.tap) == 1;
}

// The most promising plan for each choice of axes.
std::vector<Plan> plans_for(const Convolution& convolution, const Program& program, const Target& target) {
  std::vector<Plan> all = {{}};
  for (const auto& [number, slide] : llvm::enumerate(convolution.slides)) {
    std::vector<Plan> longer;
    for (const Tiling& tiling : tilings_of({slide, static_cast<int>(number)})) {
      if (tiling.transforms() && is_innermost(slide, convolution.signal, program)) continue;
      for (const Plan& plan : all) {
        int64_t points = tiling.points();
        for (const Tiling& before : plan) points *= before.points();
        if (points <= kMostPointsTogether) longer.emplace_back(plan).push_back(tiling);
      }
    }
    all = std::move(longer);
  }
  const auto cost = [&](const Plan& plan) { return rough_cost(convolution, plan, target.lanes); };
  const double direct = cost(all[0]);
  std::erase_if(all, [&](const Plan& plan) { return cost(plan) >= kWorthwhile * direct; });
  std::ranges::stable_sort(all, {}, cost);
  std::vector<Plan> best;
  for (const Plan& plan : all) {
    const auto same_axes = [&](const Plan& other) {
      return std::ranges::equal(plan, other, {}, &Tiling::transforms, &Tiling::transforms);
    };
    if (std::ranges::none_of(best, same_axes)) best.push_back(plan);
  }
  return best;
}

}  // namespace

std::vector<Recipe> winograd_recipes(const Kernel& kernel, const Program& program, const Target& target) {
  const std::optional<Convolution> found = find_convolution(kernel, program);
  if (!found || max_points(kernel.axes) * max_points(found->kernel.terms[found->sums].axes) < kLeastProducts) return {};
  const std::vector<Plan> plans = plans_for(*found, program, target);
  // Infinite weights would spoil results that they have no part in.
  if (plans.empty() || !program.buffers[found->weights.buffer].data.all_finite()) return {};
  std::vector<Recipe> recipes;
  for (const Plan& plan : plans)
    recipes.emplace_back([=, &program](Stager& stager) { Winograd(stager, *found, plan, program).run(); });
  return recipes;
}

}  // namespace ingot
