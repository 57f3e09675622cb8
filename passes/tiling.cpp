// The estimates are of an out-of-order core that starts one widest load and one widest multiply-add per cycle, or of a
// microcontroller that does one thing at a time. They need only rank the choices.
#include "passes/tiling.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "ir/idiom.h"
#include "ir/instruction_sets.h"
#include "passes/by_lane.h"
#include "passes/likely_sizes.h"
#include "passes/loops.h"
#include "passes/narrow/words.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr double kLatency = 4;  // Of one step of an accumulator.
constexpr double kTileOverhead = 12;
constexpr int64_t kPageFloats = 1024;
// Of the first-level cache, and the cycles that 8 floats take to come from the second.
constexpr double kNearestFloats = 8 << 10, kRefillCycles = 1.7;
constexpr int kMaxVectors = 8, kMaxRows = 16;
constexpr double kDearCode = 1500;   // In flash, a tile this long would be worth as much as twice the time.
constexpr int kFloatRegisters = 20;  // Of the 32 in a microcontroller's floating-point unit.

struct Work {
  double loads = 0, arithmetic = 0;

  void add(const Work& other, double times = 1) {
    loads += other.loads * times;
    arithmetic += other.arithmetic * times;
  }
};

/// The work of a tile, by whether it repeats for each row and for each vector.
struct TileWork {
  std::array<std::array<Work, 2>, 2> parts;
  double far_rows = 0;  ///< More loads, for each row but the first.

  Work total(double rows, double vectors) const {
    Work sum = parts[0][0];
    sum.add(parts[0][1], vectors);
    sum.add(parts[1][0], rows);
    sum.add(parts[1][1], rows * vectors);
    sum.loads += far_rows * (rows - 1);
    return sum;
  }
};

// The stride between lanes, looking past a wrap or clamp that loop splitting will take out of most vectors.
std::optional<int64_t> usual_stride(const IndexExpr& address, const Axis& axis, int lanes) {
  if (const std::optional<int64_t> stride = address.stride(axis.name)) return stride;
  for (const int64_t start : {axis.max_extent() / 2 - lanes / 2, int64_t{0}, axis.max_extent() - lanes}) {
    if (start < 0 || axis.max_extent() < 2 * int64_t{lanes}) continue;
    const IndexExpr lane = counter("lane", lanes);
    if (const auto stride = address.substitute({{axis.name, start + lane}}).stride("lane")) return stride;
  }
  return std::nullopt;
}

class Tiler {
 public:
  Tiler(Kernel& kernel, const Program& program, const PipelineOptions& options)
      : kernel_(kernel),
        target_(options.target),
        needs_(kernel.dependencies()),
        anchor_(kernel.anchor()),
        block_sum_(block_sum(kernel)) {
    for (const Term& term : kernel.terms) {
      packed_.push_back(options.runs("pack-weights") && packable_axes(kernel, term, program));
      owners_.push_back(owner_of(owners_.size()));
    }
  }

  double run() {
    if (block_sum_ < 0) try_vector_axis({"", 1}, 1);
    for (const Axis& axis : kernel_.axes) {
      if (!can_vectorize(axis)) continue;
      for (int lanes = target_.lanes; lanes >= 4; lanes /= 2) try_vector_axis(axis, lanes);
    }
    // Single numbers, too, share their loads best in a tile with two sides.
    for (const Axis& axis : std::views::reverse(kernel_.axes)) {
      if (target_.is_microcontroller() && anchor_ >= 0 && !kernel_.is_ordered()) try_vector_axis(axis, 1);
    }
    kernel_.schedule = best_;
    for (int k = 0; k < std::ssize(kernel_.terms); ++k) {
      if (kernel_.terms[k].kind == Kind::Reduce && !needs_[k].contains(best_.vector_axis))
        kernel_.terms[k].lanes = own_lanes(k);
    }
    if (const int factor = factor_by_lane(kernel_, best_.vector_axis, packed_, target_); factor >= 0)
      kernel_.terms[factor].lanes = best_.lanes;
    return best_cycles_;
  }

 private:
  double cycles_of(const Work& work) const {
    const double overlapped = target_.is_microcontroller() ? 1 : 0.2;
    return std::max(work.loads, work.arithmetic) + overlapped * std::min(work.loads, work.arithmetic);
  }

  // For one trip of a reduction's loop.
  double step_cycles(const Work& work, double latency = kLatency) const {
    return target_.is_microcontroller() ? cycles_of(work) + 1.5 : std::max(cycles_of(work), latency);
  }

  int innermost_sum() const { return block_sum_ < 0 ? anchor_ : block_sum_; }

  // How many registers a tile's accumulators and the operands that its rows share may take.
  int room_for(const TileWork& step, int lanes) const {
    // Without an instruction for them, the even and the odd bytes of each word take a register each.
    if (is_dot(kernel_.terms[kernel_.terms[innermost_sum()].operands[0]].idiom) && !has_dot_products(target_))
      return target_.registers - (is_neon(target_) ? 11 : 6);
    // Where each accumulator has a load of its own, neighbouring taps want to keep those in registers too.
    // Clang loads a row's number a step early, and so needs a second register for those unless it has many.
    if (!target_.is_microcontroller())
      return step.parts[1][1].loads > 0 ? target_.registers / 2 : target_.registers - (target_.lanes > 8 ? 1 : 2);
    const DType dtype = kernel_.terms[anchor_].dtype;
    if (lanes > 1) return target_.registers - (dtype == DType::F32 && step.parts[1][1].loads == 0 ? 0 : 2);
    if (!is_float(dtype)) return target_.registers * 4 / static_cast<int>(std::max<int64_t>(size_of(dtype), 4));
    return dtype == DType::F32 && target_.core != Core::Plain ? kFloatRegisters : 1;
  }

  // The reduction in whose loops a term is computed, or -1.
  int owner_of(size_t term) const {
    for (size_t k = term + 1; k < kernel_.terms.size(); ++k) {
      const auto ranges_over = [&](const Axis& axis) { return needs_[term].contains(axis.name); };
      if (kernel_.terms[k].kind == Kind::Reduce && std::ranges::any_of(kernel_.terms[k].axes, ranges_over)) {
        return static_cast<int>(k);
      }
    }
    return -1;
  }

  bool can_vectorize(const Axis& axis) const {
    bool gains = false;
    for (size_t k = 0; k < kernel_.terms.size(); ++k) {
      const Term& term = kernel_.terms[k];
      if (!needs_[k].contains(axis.name)) continue;
      if (term.kind == Kind::Reduce && !kernel_.has_vector_form(term)) return false;
      gains = gains || kernel_.has_vector_form(term);
    }
    // Two lanes of a scatter must not update one element.
    const Term& store = kernel_.store();
    const bool collides = kernel_.kind == KernelKind::Scatter &&
                          (store.access.index[0].stride(axis.name) != 1 ||
                           std::any_of(store.operands.begin() + 1, store.operands.end(),
                                       [&](int subscript) { return needs_[subscript].contains(axis.name); }));
    const bool recurs = std::ranges::any_of(kernel_.terms, [&](const Term& term) {
      return kernel_.is_ordered() && term.buffer == store.buffer && term.access.guard_uses(axis.name);
    });
    return gains && !collides && !recurs && (!kernel_.is_ordered() || axis == kernel_.axes.back());
  }

  // Some processors with AVX-512 take half the time for half a vector, and the others no less.
  double slots(int lanes) const { return lanes == 16 ? 1 : target_.lanes == 16 ? 0.7 : 0.6; }

  Work memory_work(size_t k, const Axis& axis, int lanes) const {
    const Term& term = kernel_.terms[k];
    const double slot = slots(lanes);
    if (packed_[k] && fits_a_lane(term.dtype)) return {slot};
    if (term.idiom == Idiom::LookUp) return target_.lanes == 16 ? Work{0, 5} : Work{1.0 * lanes};
    const bool indexed = std::any_of(term.operands.begin() + (term.kind == Kind::Store ? 1 : 0), term.operands.end(),
                                     [&](int subscript) { return needs_[subscript].contains(axis.name); });
    const std::optional<int64_t> stride = usual_stride(term.access.index[0], axis, lanes);
    const bool ragged = axis.max_extent() % lanes != 0 && axis.max_extent() < 4 * int64_t{lanes};
    const bool partial = ragged || term.access.guard_uses(axis.name);
    const double masking = !partial ? 0 : target_.masked ? 0.3 : ragged ? 3 : 1;
    const bool plain = stride == 1 && !term.access.guard_uses(axis.name);
    const bool maskable = std::ranges::all_of(term.access.guard,
                                              [&](auto& condition) { return condition.stride(axis.name).has_value(); });
    const double by_lane = (target_.is_microcontroller() ? (indexed ? 16.0 : 6.0) : 2.0) * lanes;
    if (loads_words(term))
      return {term.access.index[0].stride(axis.name) == elements_of(term) && !term.access.guard_uses(axis.name)
                  ? slot + masking
                  : by_lane};
    const bool masks = term.dtype == DType::F32 || (is_integer(term.dtype) && target_.masked && lanes > 4);
    if (indexed || !stride || !maskable || !fits_a_lane(term.dtype) || !(plain || masks))
      return {by_lane, stride ? 0 : by_lane};
    if (term.kind == Kind::Store) return {*stride == 1 ? 2 * slot + masking : by_lane};
    if (*stride == 2 && !target_.is_microcontroller()) return {2 * (slot + masking), slot};
    return {*stride == 1 ? slot + masking : by_lane};
  }

  Work work(size_t k, const Axis& axis, int lanes) const {
    const Term& term = kernel_.terms[k];
    const bool varies = lanes > 1 && needs_[k].contains(axis.name);
    if (term.kind == Kind::Literal || term.kind == Kind::Reduce) return {};
    if (std::cmp_equal(k, by_lane_)) return {slots(lanes) / lanes};
    if (term.touches_memory()) return varies ? memory_work(k, axis, lanes) : Work{slots(lanes)};
    const int cycles = is_dot(term.idiom) && !has_dot_products(target_) ? 3
                       : term.kind == Kind::Map                         ? info(term.op).vector_cycles
                                                                        : 1;
    if (!varies && is_dot(term.idiom)) return {0, 8};
    if (!varies) return {0, 0.6 * std::max(cycles, 1)};
    return {0, kernel_.has_vector_form(term) ? cycles * slots(lanes) : 1.0 * lanes * std::max(cycles, 1)};
  }

  TileWork tile_work(int owner, const Axis& vector, int lanes, const std::string& row) const {
    TileWork tile;
    for (size_t k = 0; k < kernel_.terms.size(); ++k) {
      if (owners_[k] == owner)
        tile.parts[needs_[k].contains(row)][needs_[k].contains(vector.name)].add(work(k, vector, lanes));
    }
    // Rows that lie far apart and share no loads are so many more streams to fetch.
    for (size_t k = 0; k < kernel_.terms.size(); ++k) {
      if (target_.is_microcontroller() || owner < 0 || owners_[k] != owner || kernel_.terms[k].kind != Kind::Load ||
          !needs_[k].contains(vector.name))
        continue;
      const IndexExpr& address = kernel_.terms[k].access.index[0];
      const int64_t apart = std::abs(address.stride(row).value_or(0));
      const bool slides = apart <= 2 * distance_along(address, kernel_.terms[owner].axes.back());
      if (apart >= kPageFloats || (apart >= 2 * int64_t{lanes} && !slides && kernel_.terms[owner].axes.size() > 1))
        tile.far_rows += slots(lanes);
    }
    // A product's addition is free.
    const Term* reduction = owner < 0 ? nullptr : &kernel_.terms[owner];
    if (reduction && kernel_.terms[reduction->operands[0]].op != ScalarOp::Mul) {
      tile.parts[1][1].arithmetic += info(reduction->op).vector_cycles * slots(lanes);
    }
    return tile;
  }

  // For one element of a reduction that runs along its own last axis.
  double own_axis_cycles(int reduction, int lanes, const std::string& row, double rows) const {
    const std::vector<Axis>& axes = kernel_.terms[reduction].axes;
    const double length = static_cast<double>(axes.back().max_extent());
    const double steps = max_points(axes) / length * std::ceil(length / lanes);
    const double latency = lanes > 1 && rows == 1 && length >= 8 * lanes ? 1 : kLatency;
    Work step = tile_work(reduction, axes.back(), lanes, row).total(rows, 1);
    step.loads *= 1.3;  // No load is shared between lanes, and few are aligned.
    return steps * (step_cycles(step, latency) + 0.3) + (lanes > 1 ? rows * 2 * std::log2(lanes) : 0);
  }

  int own_lanes(int reduction) const {
    int best = 1;
    if (!kernel_.has_vector_form(kernel_.terms[reduction])) return best;
    for (int lanes = 4; lanes <= target_.lanes; lanes *= 2) {
      if (own_axis_cycles(reduction, lanes, "", 1) < own_axis_cycles(reduction, best, "", 1)) best = lanes;
    }
    return best;
  }

  // How often a term that is moved out of the inner loops is computed.
  double repeats(const Names& needs, const Axis& vector, int lanes) const {
    double count = 1;
    for (const Axis& axis : kernel_.axes) {
      const auto extent = static_cast<double>(axis.max_extent());
      if (needs.contains(axis.name)) count *= axis.name == vector.name ? std::ceil(extent / lanes) : extent;
    }
    return count;
  }

  double untiled_cycles(const Axis& vector, int lanes) const {
    Work each = tile_work(-1, vector, lanes, "").total(1, 1);
    // Vectors along an outer axis take only a part of each cache line at a time.
    if (lanes > 1 && vector != kernel_.axes.back()) each.loads += 2;
    double cycles = repeats(needs_.back(), vector, lanes) * (cycles_of(each) + 0.5);
    for (int k = 0; k < std::ssize(kernel_.terms); ++k) {
      if (kernel_.terms[k].kind != Kind::Reduce) continue;
      const double step = step_cycles(tile_work(k, vector, lanes, "").total(1, 1));
      cycles += repeats(needs_[k], vector, lanes) * (needs_[k].contains(vector.name)
                                                         ? max_points(kernel_.terms[k].axes) * step
                                                         : own_axis_cycles(k, own_lanes(k), "", 1));
    }
    return cycles;
  }

  void offer(const Schedule& schedule, double cycles) {
    if (cycles >= best_cycles_) return;
    best_ = schedule;
    best_cycles_ = cycles;
  }

  // A load can stall behind a store whose address only looks like its own. Loading several vectors before storing any
  // makes that rare, which matters where there is little else to do.
  int streamed_vectors(const Axis& vector, int lanes) const {
    const bool streams = lanes > 1 && vector == kernel_.axes.back() && vector.max_extent() >= kPageFloats &&
                         cycles_of(tile_work(-1, vector, lanes, "").total(1, 1)) <= 6 * slots(lanes);
    // Bytes are packed from four vectors at once.
    const bool packs =
        saturated_term(kernel_) >= 0 && lanes > 1 && vector == kernel_.axes.back() && kernel_.kind < KernelKind::Reduce;
    return streams || packs ? 4 : 1;
  }

  void try_transposing(const Axis& vector, int lanes, const Axis& row) {
    const auto reduces = [](const Term& term) { return term.kind == Kind::Reduce; };
    if (lanes == 1 || vector != kernel_.axes.back() || row == vector || kernel_.is_ordered() ||
        std::ranges::any_of(kernel_.terms, reduces))
      return;
    const int rows = static_cast<int>(std::min<int64_t>(lanes, row.max_extent()));
    Work each;
    bool any = false;
    for (size_t k = 0; k < kernel_.terms.size(); ++k) {
      const bool transposed = !packed_[k] && Kernel::can_transpose(kernel_.terms[k], row.name, vector.name);
      const double loads = slots(lanes) * lanes / rows;
      each.add(transposed ? Work{loads, slots(lanes) * std::log2(lanes) * std::sqrt(lanes / rows)}
                          : work(k, vector, lanes));
      any = any || transposed;
    }
    if (any)
      offer({vector.name, lanes, 1, row.name, rows}, repeats(needs_.back(), vector, lanes) * (cycles_of(each) + 0.5));
  }

  void try_vector_axis(const Axis& vector, int lanes) {
    if (anchor_ < 0) {
      offer({vector.name, lanes, streamed_vectors(vector, lanes)}, untiled_cycles(vector, lanes));
      for (const Axis& row : kernel_.axes) try_transposing(vector, lanes, row);
      return;
    }
    by_lane_ = factor_by_lane(kernel_, vector.name, packed_, target_);
    try_row_axis(vector, lanes, {"", 1});
    for (auto row = kernel_.axes.rbegin(); row != kernel_.axes.rend(); ++row) {
      if (row->name != vector.name) try_row_axis(vector, lanes, *row);
    }
  }

  // Reading across a long reduction in steps of a cache line or more defeats the first-level cache.
  double stray_loads() const {
    const Axis& last = kernel_.terms[innermost_sum()].axes.back();
    double count = 0;
    for (size_t k = 0; k < kernel_.terms.size(); ++k) {
      const Term& term = kernel_.terms[k];
      if (term.kind != Kind::Load || owners_[k] != innermost_sum() || packed_[k]) continue;
      if (last.max_extent() > 16 && distance_along(term.access.index[0], last) >= 256) ++count;
    }
    return target_.is_microcontroller() ? 0 : count;
  }

  // With 16 registers, a tile has little work to hide the wait for vectors that have left the first-level cache. Those
  // whose steps lie a multiple of 64 floats apart can use only a quarter of it, and are not fetched ahead as well.
  double with_refills(double cycles, const Axis& vector, double steps, double rows, double floats) const {
    if (target_.lanes != 8 || rows == 1) return cycles;
    const Term& sum = kernel_.terms[innermost_sum()];
    for (const int factor : kernel_.terms[sum.operands[0]].operands) {
      const Term& term = kernel_.terms[factor];
      if (term.kind != Kind::Load || term.dtype != DType::F32 || !needs_[factor].contains(vector.name)) continue;
      const int64_t apart = packed_[factor] ? 0 : distance_along(term.access.index[0], sum.axes.back());
      if (packed_[factor] && steps * floats > kNearestFloats) cycles = std::max(cycles, floats / 8 * kRefillCycles);
      if (static_cast<double>(apart) > floats && apart % 64 == 0 && steps * 64 > kNearestFloats) cycles += 1;
    }
    return cycles;
  }

  // A tile along an outer axis keeps a result further from the operand whose memory it could have had.
  double spread_along(const Axis& axis) const {
    const auto inside = kernel_.axes.end() - std::ranges::find(kernel_.axes, axis) - 1;
    return target_.is_microcontroller() && inside > 0 ? 0.04 * static_cast<double>(inside * inside) : 0;
  }

  // An axis is cut into whole tiles and a last, smaller one. Most of a band's calls have all their rows.
  std::array<Piece, 3> pieces(const Axis& axis, int64_t tile, int64_t lanes) const {
    if (!kernel_.band && !is_mostly_greatest(axis.extent)) return likely_pieces(axis.extent.range(), tile, lanes);
    const int64_t whole = axis.max_extent() / tile, rest = axis.max_extent() % tile;
    return {{{static_cast<double>(whole), tile}, {rest != 0 ? 1.0 : 0.0, rest}}};
  }

  void try_row_axis(const Axis& vector, int lanes, const Axis& row) {
    const TileWork step = tile_work(innermost_sum(), vector, lanes, row.name),
                   block_end = block_sum_ < 0 ? TileWork{} : tile_work(anchor_, vector, lanes, row.name),
                   epilogue = tile_work(-1, vector, lanes, row.name);
    const double blocks = block_sum_ < 0 ? 1 : max_points(kernel_.terms[anchor_].axes);
    const double steps = blocks * max_points(kernel_.terms[innermost_sum()].axes), stray = stray_loads();
    const double others = max_points(kernel_.axes) / static_cast<double>(vector.max_extent() * row.max_extent());
    const int own = vector.name.empty() ? own_lanes(anchor_) : 0;
    const auto tile_cycles = [&](double rows, double vectors) {
      const double each = with_refills(step_cycles(step.total(rows, vectors)), vector, steps, rows, vectors * lanes);
      const double reduce = own ? own_axis_cycles(anchor_, own, row.name, rows) : steps * (each + 0.5 + 2 * stray);
      return reduce + blocks * cycles_of(block_end.total(rows, vectors)) + cycles_of(epilogue.total(rows, vectors)) +
             kTileOverhead;
    };
    const int room = room_for(step, lanes);
    const double spread = spread_along(vector) + spread_along(row);
    const Schedule narrowing{.lanes = lanes};
    for (int vectors = 1;
         vectors <= (vector.name.empty() ? 1 : kMaxVectors) && (vectors - 1) * int64_t{lanes} < vector.max_extent();
         ++vectors) {
      for (int rows = row.name.empty() ? 1 : 2; rows <= std::min<int64_t>(row.max_extent(), own ? 8 : kMaxRows);
           ++rows) {
        if (rows * vectors + (rows > 1 ? vectors : 0) + (by_lane_ >= 0 ? rows : 0) > room) break;
        double cycles = 0, variants = 0;
        for (const Piece down : pieces(row, rows, 1)) {
          for (const Piece across : pieces(vector, int64_t{lanes} * vectors, lanes)) {
            if (down.count * across.count == 0) continue;
            const double width = std::ceil(static_cast<double>(across.size) / lanes) *
                                 slots(narrowing.lanes_for(across.size)) / slots(lanes);
            cycles += down.count * across.count * tile_cycles(static_cast<double>(down.size), width);
            ++variants;
          }
        }
        // Every variant of a tile is more code to build and fetch.
        const double code = cycles_of(step.total(rows, vectors)) + cycles_of(epilogue.total(rows, vectors));
        const double bulk = 0.015 + (target_.is_microcontroller() ? code / kDearCode : 0);
        offer({vector.name, lanes, vectors, row.name, rows}, others * cycles * (1 + bulk * variants + spread));
      }
    }
  }

  Kernel& kernel_;
  const Target& target_;
  const std::vector<Names> needs_;
  const int anchor_, block_sum_;
  std::vector<bool> packed_;
  std::vector<int> owners_;
  int by_lane_ = -1;  // For the vector axis that is being tried.
  Schedule best_;
  double best_cycles_ = HUGE_VAL;
};

}  // namespace

double choose_tiling(Kernel& kernel, const Program& program, const PipelineOptions& options) {
  return Tiler(kernel, program, options).run();
}

std::optional<std::vector<Axis>> packable_axes(const Kernel& kernel, const Term& load, const Program& program) {
  if (load.kind != Kind::Load || !load.operands.empty() || program.buffers[load.buffer].storage != Storage::Weight ||
      kernel.is_opaque())
    return {};
  Names names;
  load.access.collect_variables(names);
  std::vector<Axis> axes;
  const auto add_used = [&](const std::vector<Axis>& some) {
    for (const Axis& axis : some) {
      if (axis.extent.is_constant() && names.erase(axis.name) > 0) axes.push_back(axis);
    }
  };
  add_used(kernel.axes);
  // An outer reduction comes after those inside it.
  for (const Term& term : std::views::reverse(kernel.terms)) add_used(term.axes);
  // A constant that is read through a sliding window would be stored many times over.
  const bool grows = max_points(axes) > static_cast<double>(2 * max_elements(program.buffers[load.buffer].type.shape));
  return names.empty() && !grows ? std::optional(axes) : std::nullopt;
}

}  // namespace ingot
