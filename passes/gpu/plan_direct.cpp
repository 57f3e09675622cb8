// Tries each axis for the threads to lie along, each register tile, and each way to slice the sums.
#include <algorithm>
#include <cmath>

#include "ir/grid.h"
#include "passes/gpu/contraction_model.h"

namespace ingot {
namespace {

// For the factors that are in flight.
constexpr double kLoadRegisters = 64;
// A short sum may take more. It is then unrolled whole, and the offsets of a window's taps are constants.
constexpr double kWindowRegisters = 150;
constexpr double kSpareRegisters = 24;
constexpr double kLoadInstructions = 4, kSetupInstructions = 60;

/// What some threads cover in one step.
struct Span {
  double along, beyond, deep;  ///< Positions along the last axis, along the others, and along the sum.
};

/// What a plan asks of memory.
struct Demand {
  double loads = 0, registers = 1;  ///< For one step of a thread.
  double lines = 0;                 ///< Of the first-level cache, for one step of a warp.
  double sectors = 0;               ///< Of the second-level cache, for all of a block's work.
};

class Planner {
 public:
  Planner(const ContractionModel& model, Dot dot)
      : model_(model),
        depth_(model.depth_of(dot.sum)),
        loads_(model.loads_of(dot.sum)),
        store_(model.traffic_of(static_cast<int>(model.kernel.terms.size()) - 1)),
        plan_{dot, model.kernel.axes} {}

  Contraction run() {
    if (plan_.axes.empty()) try_slices();
    for (size_t k = plan_.axes.size(); k-- > 0;) {
      plan_.axes = model_.kernel.axes;
      std::rotate(plan_.axes.begin() + std::ptrdiff_t(k), plan_.axes.begin() + std::ptrdiff_t(k) + 1, plan_.axes.end());
      for (plan_.width = 1; plan_.width <= (has_runs(plan_.axes) ? kRun : 1); plan_.width *= kRun) try_rows();
    }
    const DirectPlan& best = std::get<DirectPlan>(best_.plan);
    std::vector<Axis> outer = best.axes, last;
    if (!best.adjacent && !outer.empty()) last = {outer.back()};
    outer.resize(outer.size() - last.size());
    model_.pack(best_, best.dot.sum, {outer, depth_, last});
    return best_;
  }

 private:
  void try_rows() {
    plan_.row_axis.clear();
    plan_.rows = 1;
    try_slices();
    for (size_t k = plan_.axes.size() - 1; k-- > 0;) {
      plan_.row_axis = plan_.axes[k].name;
      for (plan_.rows = 2; plan_.rows <= std::min<int64_t>(8, plan_.axes[k].max_extent()); ++plan_.rows) try_slices();
    }
  }

  void try_slices() {
    for (plan_.depth_width = 1; plan_.depth_width <= (has_runs(depth_) ? kRun : 1); plan_.depth_width *= kRun) {
      const double most = std::clamp(max_points(depth_) / plan_.depth_width, 1.0, double{kBlockThreads});
      for (plan_.slices = 1; plan_.slices <= most; plan_.slices *= 2) {
        for (const bool adjacent : {false, true}) {
          plan_.adjacent = adjacent;
          if (!adjacent || (plan_.slices > 1 && plan_.width == 1)) consider();
        }
      }
    }
  }

  const std::string& last_axis() const { return plan_.axes.empty() ? plan_.row_axis : plan_.axes.back().name; }

  // Along the last axis and along the sum, once weights are packed.
  std::pair<Stride, Stride> strides_of(const Traffic& access) const {
    Stride along = access.along(last_axis()), deep = access.along(depth_.back().name);
    if (!access.packable) return {along, deep};
    const bool across = !plan_.adjacent && along.bytes > 0;
    if (along.bytes > 0) along = {across ? access.element_bytes : kNearBytesPerCycle, across};
    if (deep.bytes > 0) deep = {across ? access.element_bytes * last_extent() : access.element_bytes, !across};
    return {along, deep};
  }

  double last_extent() const { return plan_.axes.empty() ? 1 : static_cast<double>(plan_.axes.back().max_extent()); }
  double rows_of(const Traffic& access) const { return access.along(plan_.row_axis).bytes > 0 ? plan_.rows : 1; }

  Span span_of(double items, double slices) const {
    const double along = std::min(items * plan_.width, last_extent());
    return {along, items * plan_.width / along, slices * plan_.depth_width};
  }

  // How many aligned pieces of `unit` bytes hold what one row of the span touches.
  double pieces(const Traffic& access, Span span, double unit) const {
    const auto [along, deep] = strides_of(access);
    const auto count = [&](double positions, double bytes) {
      return std::max(positions * std::min(bytes / unit, 1.0), 1.0);
    };
    const bool moves_on = std::ranges::any_of(
        plan_.axes, [&](const Axis& axis) { return axis.name != last_axis() && access.along(axis.name).bytes > 0; });
    return count(span.along, along.bytes) * count(span.deep, deep.bytes) * (moves_on ? span.beyond : 1);
  }

  // How many elements a thread reads for one row in one step, and in how many instructions.
  std::pair<double, double> reads_of(const Traffic& load) const {
    const auto [along, deep] = strides_of(load);
    const double across = along.bytes > 0 ? plan_.width : 1, down = deep.bytes > 0 ? plan_.depth_width : 1;
    return {across * down, across * down / (across > 1 ? (along.wide ? across : 1) : deep.wide ? down : 1)};
  }

  double block_count() const {
    double items = 1;
    for (const Axis& axis : plan_.axes) {
      items *= std::ceil(static_cast<double>(axis.max_extent()) / (axis.name == plan_.row_axis ? plan_.rows : 1));
    }
    return std::ceil(items / plan_.width * plan_.slices / kBlockThreads);
  }

  Demand demand_of(Span warp, Span block) const {
    Demand demand{.sectors = plan_.rows * pieces(store_, block, kSectorBytes)};
    for (const Traffic& load : loads_) {
      const auto [elements, reads] = reads_of(load);
      const double rows = rows_of(load), lines = pieces(load, warp, kNearBytesPerCycle);
      demand.loads += rows * reads;
      demand.lines += rows * std::max(lines * (elements == reads ? reads : 1), elements);
      demand.registers += rows * (elements + reads);
      // The windows of a depthwise convolution overlap in the first-level cache.
      const bool own = std::ranges::all_of(plan_.axes, [&](auto& axis) { return load.along(axis.name).bytes > 0; });
      demand.sectors += std::min(rows * pieces(load, block, kSectorBytes),
                                 own ? 2 * load.buffer_bytes / kSectorBytes / block_count() : HUGE_VAL);
    }
    return demand;
  }

  // `warp_slices` of a sum's slices are in one warp.
  BlockCost cost_of(const Demand& demand, double steps, double warp_slices) const {
    const double sums = plan_.rows * plan_.width;
    const double step = sums * plan_.depth_width + demand.loads * kLoadInstructions;
    const double joining = sums * (2 * std::log2(warp_slices) + plan_.slices / warp_slices / 2);
    const double busy =
        busy_cycles(kIssueCycles * (steps * step + joining + kSetupInstructions + model_.epilogue * sums),
                    rt::TileShape::kWarps * steps * demand.lines, demand.sectors * kSectorBytes);
    // A last step that only some slices take waits by itself, and so does the epilogue.
    const bool ragged = steps * plan_.slices * plan_.depth_width > max_points(depth_);
    const double rounds = std::ceil(steps / plan_.unroll) + (ragged ? 2 : 1);
    return {busy, busy + rounds * kLoadLatency + kBarrierCycles * std::log2(plan_.slices) / 2,
            kSpareRegisters + sums + plan_.unroll * demand.registers * 2 / 3};
  }

  void consider() {
    const double items = static_cast<double>(kBlockThreads) / plan_.slices;
    const double runs = max_points(depth_) / plan_.depth_width, steps = std::ceil(runs / plan_.slices);
    const double warp_slices =
        plan_.adjacent ? std::min(plan_.slices, kWarpThreads) : std::max(kWarpThreads / items, 1.0);
    const Demand demand = demand_of(span_of(kWarpThreads / warp_slices, warp_slices), span_of(items, runs));
    if (demand.registers > 1.5 * kLoadRegisters && plan_.rows * plan_.width * plan_.depth_width > 1) return;
    const bool whole = steps * demand.registers <= kWindowRegisters;
    plan_.unroll = std::max(static_cast<int>(whole ? steps : kLoadRegisters / demand.registers), 1);
    const double cycles = model_.cycles(block_count(), cost_of(demand, steps, warp_slices));
    if (cycles < best_.cycles) best_ = {plan_, {}, cycles};
  }

  const ContractionModel& model_;
  const std::vector<Axis>& depth_;
  const std::vector<Traffic> loads_;
  const Traffic store_;
  DirectPlan plan_;
  Contraction best_{.cycles = HUGE_VAL};
};

}  // namespace

Contraction plan_direct(const ContractionModel& model, Dot dot) { return Planner(model, dot).run(); }

}  // namespace ingot
