// The work is cut into blocks, in the order in which it is done. The margin is the most by which the writes up to the
// end of a block pass the block's lowest read.
#include "passes/memory/overlap.h"

#include <algorithm>

#include "ir/idiom.h"
#include "passes/loops.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

// More would only shave a few bytes off the margin.
constexpr int64_t kMaxBlocks = 1024;

class Gap {
 public:
  Gap(int result, int operand) : result_(result), operand_(operand) {}

  void write(const Kernel& kernel, const Ranges& block) {
    const Term& store = kernel.store();
    if (store.buffer != result_) return;
    // A band is a block of its own, whatever a routine does inside it.
    const int64_t lead = kernel.footprint && !kernel.band ? kernel.footprint->lead : 0;
    written_ = std::max(written_, (store.access.index[0].range(block).hi + 1 + lead) * size_of(store.dtype));
  }

  void read(const Kernel& kernel, const Ranges& block) {
    for (const Term& load : kernel.terms) {
      if (load.kind != Term::Kind::Load || load.buffer != operand_) continue;
      const int64_t lowest =
          std::max<int64_t>(load.access.index[0].range(block).lo, 0) * size_of(load.dtype) / elements_of(load);
      margin_ = std::max(margin_, written_ - lowest);
    }
  }

  int64_t margin() const { return margin_; }

 private:
  const int result_, operand_;
  int64_t written_ = 0, margin_ = 0;
};

// Inner loops start again for each tile of an outer one, so blocks end at the first axis that has tiles.
void walk(const Kernel& kernel, size_t depth, int64_t blocks, Ranges& block, Gap& gap) {
  const Axis& axis = kernel.axes[depth];
  const int64_t extent = axis.extent.constant(), tile = kernel.schedule.step(axis.name);
  const int64_t size = (extent + blocks - 1) / blocks;
  const bool descends = tile == 1 && 2 * extent <= blocks && depth + 1 < kernel.axes.size();
  for (int64_t start = 0; start < extent; start += size) {
    Interval& positions = block[axis.name] = {start, start};
    if (descends) {
      walk(kernel, depth + 1, blocks / extent, block, gap);
      continue;
    }
    // Where a tile starts is left to the printer.
    positions.hi = std::min(start + size + tile - 1, extent) - 1;
    gap.write(kernel, block);
    positions.hi = std::min(start + size, extent) - 1;
    gap.read(kernel, block);
  }
  block.erase(axis.name);
}

// The values that a kernel's variables take in one trip, if it is called then.
std::optional<Ranges> ranges_in_trip(const Kernel& kernel, const Ranges& trip) {
  const Band band = kernel.band.value_or(Band{});
  const int64_t first = band.first.range(trip).lo, rows = band.end.range(trip).lo - first;
  if (rows == 0) return {};
  Ranges ranges = {{"$first", {first, first}}, {"$rows", {rows, rows}}};
  for (const Axis& axis : kernel.axes) ranges[axis.name] = {0, axis.extent.range(ranges).hi - 1};
  return ranges;
}

// Nothing if the order of its reads and writes is not known.
std::optional<int64_t> margin_in_kernel(const Kernel& kernel, int operand) {
  const Term& store = kernel.store();
  if (kernel.axes.empty() || kernel.is_ordered() || kernel.is_opaque() || kernel.kind == KernelKind::Roll ||
      !kernel.symbols().empty() || store.operands.size() > 1 || store.access.complexity() > 0 ||
      (kernel.footprint && kernel.footprint->lead < 0))
    return {};
  Gap gap(store.buffer, operand);
  Ranges block;
  walk(kernel, 0, kMaxBlocks, block, gap);
  return gap.margin();
}

// With `same_place`, it is left to the kernel to read each element before it replaces that very one.
int64_t margin_in_loop(const Program& program, size_t loop, int result, int operand, bool same_place) {
  const Step& head = program.steps[loop];
  std::vector<Kernel> kernels;
  for (size_t now = loop + 1; program.steps[now].kernel.band; ++now) {
    const Kernel& kernel = program.steps[now].kernel;
    if (kernel.store().buffer == result || std::ranges::count(kernel.terms, operand, &Term::buffer) > 0)
      kernels.push_back(with_addresses(kernel, program));
  }
  for (Kernel& kernel : kernels) {
    const Term& store = kernel.store();
    for (Term& load : kernel.terms) {
      const bool replaced = load.buffer == operand && store.buffer == result && load.access.index == store.access.index;
      if (same_place && replaced && load.dtype == store.dtype) load.buffer = -1;
    }
  }
  Gap gap(result, operand);
  for (int64_t trip = 0; trip < head.trips.constant(); ++trip) {
    for (const Kernel& kernel : kernels) {
      if (const std::optional<Ranges> call = ranges_in_trip(kernel, {{head.symbol, {trip, trip}}})) {
        gap.write(kernel, *call);
        gap.read(kernel, *call);
      }
    }
  }
  return gap.margin();
}

Overlap measure(const Program& program, int64_t start, int result, int operand) {
  const Buffer &made = program.buffers[result], &read = program.buffers[operand];
  if (made.over >= 0 || !may_alias(made.type.dtype, read.type.dtype)) return {};
  const Step& step = program.steps[start];
  // That is best, since every margin in a chain takes the next result further down the arena.
  if (step.over_bands && made.bytes() <= read.bytes() && margin_in_loop(program, start, result, operand, true) == 0)
    return {result, operand, 0, made.bytes(), true};
  const std::optional<int64_t> least = step.over_bands
                                           ? margin_in_loop(program, start, result, operand, false)
                                           : margin_in_kernel(with_addresses(step.kernel, program), operand);
  // A larger result may as well end where the operand does. Then its margin is all that it adds.
  const int64_t margin = std::max(least.value_or(made.bytes()), made.bytes() - read.bytes());
  return {result, operand, margin, made.bytes() - margin};
}

}  // namespace

bool may_alias(DType a, DType b) { return a == b || is_byte(a) || is_byte(b); }

Overlap find_overlap(const Program& program, const std::vector<std::optional<Interval>>& lives, int64_t start) {
  int64_t end = start;
  while (program.steps[start].over_bands && program.steps[end].kind != Step::Kind::End) ++end;
  std::set<int> results, operands, written;
  for (int64_t now = start; now <= end; ++now) {
    for (const Term& term : program.steps[now].kernel.terms) {
      if (!term.touches_memory() || !program.in_arena(term.buffer)) continue;
      const Interval life = lives[term.buffer].value_or(Interval{});
      if (term.kind == Term::Kind::Load && life.lo < start && life.hi == end) operands.insert(term.buffer);
      if (term.kind == Term::Kind::Store) written.insert(term.buffer);
      if (term.kind == Term::Kind::Store && life.lo == start && life.hi > end) results.insert(term.buffer);
    }
  }
  // The rest of a concat may still be on its way.
  std::erase_if(operands, [&](int id) { return written.contains(id); });
  Overlap best;
  for (const int result : results) {
    for (const int operand : operands)
      best = std::ranges::max(best, measure(program, start, result, operand), {}, &Overlap::saved);
  }
  return best;
}

}  // namespace ingot
