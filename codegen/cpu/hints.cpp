#include "codegen/cpu/hints.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace ingot {
namespace {

// A window's last loop is unrolled up to this many operations, so that neighbouring taps share their loads.
constexpr int64_t kMaxUnrolledTaps = 7, kMaxUnrolledWork = 100;
constexpr int64_t kLeastRolledTile = 6;
constexpr int64_t kLineBytes = 64, kLeastPrefetchedBytes = 96 << 10;
// The first tiles share the fetching. With very many, the wait for a panel no longer shows.
constexpr int64_t kFetchingTiles = 8, kMostTiles = 128;
// A processor's own prefetching stops at the end of each page. That shows once an operand has left the nearer caches.
constexpr int64_t kPageBytes = 4096, kLeastFarBytes = 2 << 20, kRowsAhead = 16;

int64_t bytes_spanned(const Term& load) { return load.access.index[0].range().hi * size_of(load.dtype); }

bool is_plain_load(const Term& term) { return term.kind == Term::Kind::Load && term.operands.empty(); }

// `byte` is taken at the first place in the tile.
void print_prefetch(const Term& load, const IndexExpr& byte, const Scope& scope, TermPrinter& terms, Code& code) {
  const IndexExpr first = byte.substitute(scope.axes).substitute({{"m", 0}, {"n", 0}, {"lane", 0}});
  code.line("prefetch(", terms.pointer(load.buffer), ", ", c_index(first), ");");
}

// Whether a number that one row multiplies in this trip is another row's in a later one.
bool slides(const Term& load, const Axis& axis, const Schedule& schedule) {
  if (load.kind != Term::Kind::Load || load.access.uses(schedule.vector_axis)) return false;
  const int64_t step = load.access.index[0].stride(axis.name).value_or(0);
  const int64_t row = load.access.index[0].stride(schedule.row_axis).value_or(0);
  return step != 0 && row != 0 && std::abs(row) < std::abs(step) * axis.max_extent();
}

/// A factor that lies in panels, each of which serves a run of tiles before the next is touched.
struct Panels {
  int64_t step;    ///< The elements that one trip of the sum reads.
  IndexExpr tile;  ///< Its position in the run.
  Interval tiles;
};

std::optional<Panels> panels_of(const Term& load, const Kernel& kernel, const std::vector<Axis>& summed) {
  if (!is_plain_load(load) || !load.access.uses(kernel.schedule.vector_axis)) return {};
  const IndexExpr& address = load.access.index[0];
  const int64_t step = address.stride(summed.back().name).value_or(0);
  const IndexExpr start = address - step * flatten(variables_of(summed), extents_of(summed));
  if (step <= 0 || !is_static(extents_of(summed)) || start.range().hi < step * max_elements(extents_of(summed)) ||
      bytes_spanned(load) < kLeastPrefetchedBytes ||
      std::ranges::any_of(summed, [&](const Axis& axis) { return start.uses(axis.name); }))
    return {};
  Shape tile, tiles;
  for (const Axis& axis : kernel.axes) {
    if (address.uses(axis.name) && !tiles.empty()) return {};
    if (address.uses(axis.name)) continue;
    tile.push_back(floor_div(axis.variable(), kernel.schedule.step(axis.name)));
    tiles.push_back(ceil_div(axis.extent, kernel.schedule.step(axis.name)));
  }
  return Panels{step, flatten(tile, tiles), element_count(tiles).range()};
}

// Weights come from main memory. The first tile would wait for its whole panel, and leave the memory idle for the rest.
void prefetch_next_panel(const Term& load, const Kernel& kernel, const Scope& scope, TermPrinter& terms, Code& code) {
  const std::vector<Axis>& summed = kernel.terms[kernel.anchor()].axes;
  const std::optional<Panels> panels = panels_of(load, kernel, summed);
  if (!panels || panels->tiles.hi < 2 || panels->tiles.lo > kMostTiles) return;
  const int64_t size = size_of(load.dtype), trips = max_elements(extents_of(summed)), step = panels->step * size;
  const int64_t sharing = std::min(panels->tiles.hi, kFetchingTiles), share = llvm::divideCeilSigned(step, sharing);
  const IndexExpr trip = flatten(variables_of(summed), extents_of(summed));
  const IndexExpr ahead =
      load.access.index[0] * size + step * (trips - trip) + share * (min(panels->tile, sharing - 1) * trips + trip);
  for (int64_t line = 0; line < share; line += kLineBytes) print_prefetch(load, ahead + line, scope, terms, code);
}

// Whether neighbouring tiles have the same rows.
bool repeats_rows(const Kernel& kernel) {
  const Axis& last = kernel.axes.back();
  return last.name != kernel.schedule.row_axis && last.max_extent() > kernel.schedule.step(last.name);
}

// Where a tile's rows are one stretch of memory, so are the next tile's, and each trip fetches its part of them.
void prefetch_next_rows(const Term& load, const Kernel& kernel, const Scope& scope, TermPrinter& terms, Code& code) {
  const Schedule& schedule = kernel.schedule;
  const std::vector<Axis>& summed = kernel.terms[kernel.anchor()].axes;
  if (!is_plain_load(load) || load.access.uses(schedule.vector_axis) || bytes_spanned(load) < kLeastFarBytes ||
      summed.size() > 1 || repeats_rows(kernel))
    return;
  const IndexExpr& address = load.access.index[0];
  const int64_t size = size_of(load.dtype), row = summed[0].max_extent();
  if (address.stride(summed[0].name) != 1 || address.stride(schedule.row_axis) != row || row * size < kPageBytes / 4)
    return;
  print_prefetch(load, (address + schedule.rows * row + (schedule.rows - 1) * summed[0].variable()) * size, scope,
                 terms, code);
}

// A long sum down a few columns meets a new cache line in every trip, too fast for a small tile to hide.
void prefetch_down_columns(const Term& load, const Kernel& kernel, const Scope& scope, TermPrinter& terms, Code& code) {
  const std::vector<Axis>& summed = kernel.terms[kernel.anchor()].axes;
  if (scope.lanes != 8 || summed.size() > 1 || !is_plain_load(load) || load.access.uses(kernel.schedule.vector_axis))
    return;
  const IndexExpr& address = load.access.index[0];
  const int64_t size = size_of(load.dtype), step = address.stride(summed[0].name).value_or(0);
  if (address.stride(kernel.schedule.row_axis) == 1 && step * size > kLineBytes &&
      step * size * summed[0].max_extent() >= kLeastPrefetchedBytes)
    print_prefetch(load, (address + kRowsAhead * step + kernel.schedule.rows / 2) * size, scope, terms, code);
}

}  // namespace

// Left to itself, Clang unrolls short loops around a whole tile, and then keeps all their weights on the stack.
const char* loop_hint(const Kernel& kernel, const Term& reduction, size_t level, int lanes, int64_t places) {
  const std::vector<Axis> inside(reduction.axes.begin() + static_cast<ptrdiff_t>(level), reduction.axes.end());
  const auto is_short = [](const Axis& axis) {
    return axis.extent.is_constant() && axis.max_extent() <= kMaxUnrolledTaps;
  };
  const bool is_window = inside.size() == 1 || (kernel.kind == KernelKind::Depthwise && lanes >= 8);
  if (is_window && std::ranges::all_of(inside, is_short) &&
      max_elements(extents_of(inside)) * places <= kMaxUnrolledWork)
    return "INGOT_UNROLL ";
  return lanes > 1 && places >= kLeastRolledTile ? "INGOT_ROLLED " : "";
}

void print_trip_hints(const Kernel& kernel, size_t level, const Scope& scope, TermPrinter& terms, Code& code) {
  if (!kernel.contracts() || scope.lanes == 1 || kernel.schedule.rows == 1) return;
  const std::vector<Axis>& summed = kernel.terms[kernel.anchor()].axes;
  const auto slides_here = [&](const Term& load) { return slides(load, summed[level], kernel.schedule); };
  if (std::ranges::any_of(kernel.terms, slides_here)) code.line("load_afresh();");
  if (level + 1 < summed.size()) return;
  for (const Term& load : kernel.terms) {
    prefetch_next_panel(load, kernel, scope, terms, code);
    prefetch_next_rows(load, kernel, scope, terms, code);
    prefetch_down_columns(load, kernel, scope, terms, code);
  }
}

// A copy of a narrow strip meets a new page in every row.
void print_copy_hints(const Kernel& kernel, const Scope& scope, TermPrinter& terms, Code& code) {
  const Term& load = kernel.terms[0];
  if (kernel.terms.size() != 2 || kernel.axes.size() != 2 || scope.lanes < 8 || kernel.schedule.rows > 1 ||
      !is_plain_load(load))
    return;
  const IndexExpr& address = load.access.index[0];
  const int64_t size = size_of(load.dtype), row = address.stride(kernel.axes[0].name).value_or(0);
  if (row * size >= kPageBytes && address.stride(kernel.axes[1].name) == 1 &&
      kernel.axes[1].max_extent() * size <= kPageBytes / 8 && bytes_spanned(load) >= kLeastFarBytes)
    print_prefetch(load, (address + kRowsAhead * row) * size, scope, terms, code);
}

}  // namespace ingot
