// Gives each buffer the lowest offset that is free for its whole life. Which buffer goes first matters, so a few
// greedy orders are tried, and then a seeded search that stops at the lower bound or after a fixed amount of work.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "ir/launch.h"
#include "ir/owners.h"
#include "passes/memory/free_list.h"
#include "passes/passes.h"

namespace ingot {
namespace {

constexpr int64_t kSearchWork = 4'000'000;
// The pairs of buffers that are alive together can be the square of their number. Past this many, and so many more for
// each buffer, a free list places them.
constexpr int64_t kMostPairs = 250'000, kMostPairsEach = 32;

/// Buffers that take over each other's memory, and so share an offset.
struct Slot : Block {
  struct Clash {
    size_t other;
    int64_t own_bytes, other_bytes;  ///< How far below the other each must start, if it does not lie above it.
  };
  int owner = -1;
  bool chained = false;  ///< It may follow behind another, or another behind it.
  std::vector<Clash> clashes;
};

using Order = std::vector<size_t>;

struct Plan {
  Order order;
  Ints offsets;
  int64_t bytes = 0;
};

struct Tenant {
  Interval span;
  int id;
  size_t slot;
};

// The tenants come in the order in which they start.
std::pair<std::vector<Slot>, std::vector<Tenant>> find_slots(const Program& program, const std::vector<int>& owners,
                                                             const Target& target) {
  const auto spans = tenancies(program), margins = margin_spans(program);
  std::vector<Slot> slots;
  std::map<int, size_t> slot_of;
  std::vector<Tenant> tenants;
  for (int id = 0; id < std::ssize(spans); ++id) {
    std::optional<Interval> span = spans[id];
    if (!span || !program.in_arena(id)) continue;
    span->lo = margins[id].value_or(*span).lo;
    const auto [entry, added] = slot_of.try_emplace(owners[id], slots.size());
    Slot& slot = added ? slots.emplace_back(Slot{{.life = *span}, entry->first}) : slots[entry->second];
    const Buffer& buffer = program.buffers[id];
    slot.bytes = std::max(slot.bytes, buffer.bytes());
    slot.alignment = std::max(slot.alignment, target.alignment_of(buffer.bytes(), size_of(buffer.type.dtype)));
    slot.life = {std::min(slot.life.lo, span->lo), std::max(slot.life.hi, span->hi)};
    tenants.push_back({*span, id, entry->second});
  }
  std::ranges::stable_sort(tenants, {}, [](const Tenant& tenant) { return tenant.span.lo; });
  return {std::move(slots), std::move(tenants)};
}

bool is_crowded(const std::vector<Tenant>& tenants) {
  int64_t pairs = 0;
  for (auto a = tenants.begin(); a != tenants.end(); ++a)
    pairs +=
        std::partition_point(a + 1, tenants.end(), [&](const Tenant& b) { return b.span.lo <= a->span.hi; }) - a - 1;
  return pairs > kMostPairs + kMostPairsEach * std::ssize(tenants);
}

void add_clashes(std::vector<Slot>& slots, const std::vector<Tenant>& tenants, const Program& program) {
  const auto clear_of = [&](const Tenant& own, const Tenant& other) {
    const Buffer& buffer = program.buffers[own.id];
    return buffer.behind == other.id ? buffer.margin : buffer.bytes();
  };
  for (auto a = tenants.begin(); a != tenants.end(); ++a) {
    for (auto b = a + 1; b != tenants.end() && b->span.lo <= a->span.hi; ++b) {
      if (a->slot == b->slot) continue;
      if (program.buffers[a->id].behind == b->id || program.buffers[b->id].behind == a->id)
        slots[a->slot].chained = slots[b->slot].chained = true;
      slots[a->slot].clashes.push_back({b->slot, clear_of(*a, *b), clear_of(*b, *a)});
      slots[b->slot].clashes.push_back({a->slot, clear_of(*b, *a), clear_of(*a, *b)});
    }
  }
}

Plan place(const std::vector<Slot>& slots, Order order) {
  Plan plan{std::move(order), Ints(slots.size(), -1)};
  std::vector<Interval> taken;  // Offsets strictly between the ends would overlap something.
  for (const size_t k : plan.order) {
    const Slot& slot = slots[k];
    taken.clear();
    for (const Slot::Clash& clash : slot.clashes) {
      const int64_t other = plan.offsets[clash.other];
      if (other >= 0) taken.push_back({other - clash.own_bytes, other + clash.other_bytes});
    }
    std::ranges::sort(taken, {}, &Interval::lo);
    int64_t offset = 0;
    for (const Interval& range : taken) {
      if (range.lo < offset && offset < range.hi)
        offset = (range.hi + slot.alignment - 1) / slot.alignment * slot.alignment;
    }
    plan.offsets[k] = offset;
    plan.bytes = std::max(plan.bytes, offset + slot.bytes);
  }
  return plan;
}

Plan best_greedy(const std::vector<Slot>& slots) {
  const auto by = [&](auto priority) {
    Order order(slots.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](size_t k) { return priority(slots[k]); });
    return place(slots, order);
  };
  const auto length = [](const Slot& slot) { return slot.life.hi - slot.life.lo + 1; };
  // Each operand then lies just above its result, and no scratch comes between them.
  const auto chains_first = [](const Slot& slot) {
    return std::pair(slot.chained, slot.chained ? slot.life.hi : slot.bytes);
  };
  return std::ranges::min(
      {by([](const Slot& slot) { return slot.bytes; }), by([&](const Slot& slot) { return slot.bytes * length(slot); }),
       by(length), by([](const Slot& slot) { return -slot.life.lo; }),
       by([](const Slot& slot) { return slot.life.lo; }), by(chains_first)},
      {}, &Plan::bytes);
}

// Moves a slot that reaches the top, or one in its way, to another place in the order.
Order perturb(const std::vector<Slot>& slots, const Plan& plan, std::mt19937& random) {
  Order order = plan.order;
  size_t moved = *std::ranges::max_element(order, {}, [&](size_t k) { return plan.offsets[k] + slots[k].bytes; });
  for (size_t hops = random() % 3; hops > 0 && !slots[moved].clashes.empty(); --hops) {
    moved = slots[moved].clashes[random() % slots[moved].clashes.size()].other;
  }
  std::erase(order, moved);
  order.insert(order.begin() + std::ptrdiff_t(random() % (order.size() + 1)), moved);
  return order;
}

// The best aligned come first, so that only large parts are padded.
void lay_out_state(Program& program, const Target& target) {
  const auto alignment_of = [&](const Buffer& part) {
    return target.alignment_of(part.bytes(), size_of(part.type.dtype));
  };
  std::vector<Buffer*> parts;
  for (const StateBuffers& state : program.states) parts.push_back(&program.buffers[state.before]);
  std::ranges::stable_sort(parts, std::greater{}, [&](const Buffer* part) { return alignment_of(*part); });
  int64_t end = 0, widest = 1;
  for (Buffer* part : parts) {
    const int64_t element = size_of(part->type.dtype);
    part->offset = ceil_div(end, alignment_of(*part)).constant() * alignment_of(*part);
    end = part->offset + std::max(part->bytes(), element);
    widest = std::max(widest, element);
  }
  program.state_bytes = ceil_div(end, widest).constant() * widest;
}

void forget_overlap(Buffer& buffer) {
  buffer.behind = -1;
  buffer.margin = 0;
}

// A kernel whose overlap the plan has no use for keeps its `__restrict`.
void settle_overlaps(Program& program) {
  for (Buffer& buffer : program.buffers) {
    if (buffer.behind < 0) continue;
    const int64_t distance = program.buffers[buffer.behind].offset - buffer.offset;
    if (distance < 0 || distance >= buffer.bytes()) forget_overlap(buffer);
  }
  for (Kernel* kernel : program.all_kernels()) {
    const Buffer& result = program.buffers[kernel->store().buffer];
    const int under = kernel->band ? std::max(result.behind, result.over) : result.behind;
    if (under >= 0 && std::ranges::count(kernel->terms, under, &Term::buffer) > 0) kernel->in_place = true;
  }
}

// Forwards in time or backwards, whichever takes less.
Plan best_in_turn(const std::vector<Slot>& slots) {
  std::vector<Block> blocks(slots.begin(), slots.end());
  std::array<Plan, 2> plans;
  for (Plan& plan : plans) {
    plan.offsets = place_in_turn(blocks);
    for (auto [block, offset] : llvm::zip(blocks, plan.offsets)) {
      plan.bytes = std::max(plan.bytes, offset + block.bytes);
      block.life = {-block.life.hi, -block.life.lo};
    }
  }
  return std::ranges::min(plans, {}, &Plan::bytes);
}

Plan search(const std::vector<Slot>& slots, int64_t bound) {
  int64_t work = 200;
  for (const Slot& slot : slots) work += 1 + std::ssize(slot.clashes);

  Plan best = best_greedy(slots), current = best;
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the plan must repeat.
  for (int64_t spent = 0; spent < kSearchWork && best.bytes > bound + bound / 1000; spent += work) {
    Plan next = place(slots, perturb(slots, current, random));
    // Now and then a worse plan is taken, to get out of a dead end.
    if (next.bytes <= current.bytes || random() % 64 == 0) current = std::move(next);
    if (current.bytes < best.bytes) best = current;
  }

  return best;
}

void place_buffers(Program& program, const Target& target) {
  const std::vector<int> owners = owners_of(program);
  auto [slots, tenants] = find_slots(program, owners, target);
  const bool crowded = is_crowded(tenants);
  if (!crowded) add_clashes(slots, tenants, program);
  const Plan best = crowded ? best_in_turn(slots) : search(slots, arena_lower_bound(program));
  program.arena_bytes = best.bytes;
  for (size_t k = 0; k < slots.size(); ++k) program.buffers[slots[k].owner].offset = best.offsets[k];
  for (int id = 0; id < std::ssize(program.buffers); ++id)
    program.buffers[id].offset = program.buffers[owners[id]].offset;
}

// The margins of a long chain can add up to more than the overlaps save.
void try_without_overlaps(Program& program, const Target& target) {
  Program apart = program;
  std::ranges::for_each(apart.buffers, forget_overlap);
  if (arena_lower_bound(apart) > program.arena_bytes) return;
  place_buffers(apart, target);
  if (apart.arena_bytes <= program.arena_bytes) program = std::move(apart);
}

}  // namespace

void plan_arena(Program& program, const PipelineOptions& options) {
  lay_out_state(program, options.target);
  place_buffers(program, options.target);
  if (std::ranges::any_of(program.buffers, [](const Buffer& buffer) { return buffer.behind >= 0; }))
    try_without_overlaps(program, options.target);
  settle_overlaps(program);
  if (const int64_t words = options.target.is_gpu() ? control_words(program) : 0; words > 0)
    program.arena_bytes = 8 * (ceil_div(program.arena_bytes, 8).constant() + words);
}

}  // namespace ingot
