#include "passes/probes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/evaluate.h"
#include "ir/launch.h"
#include "passes/loops.h"
#include "passes/passes.h"

namespace ingot {
namespace {

// Of one tensor in a loop. Later trips go unseen.
constexpr int64_t kMostTrips = 1024, kMostBytes = 8 << 20;

bool is_byte_pair(DType a, DType b) { return std::set{a, b} == std::set{DType::I8, DType::U8}; }

/// The output that a value is copied to, and where in it each element goes.
struct Room {
  Shape shape, index;
  std::vector<Axis> loops;  ///< As in the probe.
};

Room room_for_one(const Type& type) {
  Room room{{}, axes_of(type.shape)};
  for (const IndexExpr& extent : type.shape) room.shape.emplace_back(extent.range().hi);
  return room;
}

Room room_for_trips(const Descendant& value) {
  Room room;
  int64_t trips_left = std::clamp<int64_t>(kMostBytes / value.type.max_bytes(), 1, kMostTrips);
  for (const Axis& loop : value.loops) {
    const int64_t kept = std::clamp<int64_t>(loop.max_extent(), 1, trips_left);
    trips_left /= kept;
    room.loops.push_back({loop.name, kept});
    // The trips after those share one more place.
    room.shape.emplace_back(kept < loop.max_extent() ? kept + 1 : kept);
    room.index.push_back(min(loop.variable(), kept));
  }
  const Room one = room_for_one(value.type);
  return {joined({room.shape, one.shape}), joined({room.index, one.index}), room.loops};
}

Room room_for_shares(const Descendant& value) {
  Room room = room_for_one(value.type);
  const Axis& loop = value.loops.at(0);
  const int axis = value.split_axis;
  room.index[axis] = room.index[axis] + loop.variable() * value.type.shape[axis];
  room.shape[axis] = room.shape[axis] * loop.max_extent();
  return room;
}

class Prober {
 public:
  Prober(Program& program, const Lineage& lineage, const PipelineOptions& options)
      : program_(program),
        lineage_(lineage),
        options_(options),
        regions_(program.regions()),
        phases_(phases_of(program.steps)),
        lives_(lifetimes(program)),
        writers_(program.buffers.size()) {
    for (int now = 0; now < std::ssize(program.steps); ++now) {
      for (const Term& term : program.steps[now].kernel.terms) {
        if (term.kind == Term::Kind::Store) writers_[term.buffer].push_back(now);
      }
    }
  }

  std::vector<Probe> run() {
    for (const Descendant& value : lineage_.descendants()) {
      if (max_elements(value.type.shape) == 0) continue;
      for (const Place& place : value.places) {
        const std::optional<Place> written = where_written(place);
        if (written && probe(value, *written)) break;
      }
    }
    insert_copies();
    return std::move(probes_);
  }

 private:
  std::optional<Place> where_written(const Place& place) const {
    if (std::cmp_less(place.buffer, writers_.size()) && !writers_[place.buffer].empty()) return place;
    const std::optional<Place> outer = lineage_.outer_place(place);
    return outer ? where_written(*outer) : std::nullopt;
  }

  /// The first step after which a value is whole, and that lies in the value's own region.
  int when_whole(int last_writer, int depth) const {
    std::vector<int> around;  // Innermost first.
    for (int open = regions_[last_writer]; open >= 0; open = regions_[open]) around.push_back(open);
    if (std::ssize(around) <= depth) return static_cast<int>(phases_[last_writer].hi);
    return end_of(around[around.size() - 1 - depth]);
  }

  int end_of(int open) const {
    int now = open + 1;
    while (regions_[now] != open || !is_closing(program_.steps[now])) ++now;
    return program_.steps[now].kind == Step::Kind::Else ? end_of(now) : now;
  }

  static bool is_closing(const Step& step) { return step.kind == Step::Kind::Else || step.kind == Step::Kind::End; }

  /// The rows that all writers of a buffer that holds only a few have finished in one trip.
  std::optional<Band> finished_rows(const Place& place, const Shape& shape) const {
    const Buffer& buffer = program_.buffers[place.buffer];
    const IndexExpr& row = place.access.index[buffer.held_axis];
    const Shape axes = axes_of(shape);
    const auto axis = std::ranges::find(axes, row);
    if (!row.is_variable() || axis == axes.end()) return std::nullopt;
    std::optional<Band> all;
    for (const int writer : writers_[place.buffer]) {
      const std::optional<Band>& band = program_.steps[writer].kernel.band;
      if (!band || band->rows != shape[axis - axes.begin()]) return std::nullopt;
      const Band before = all.value_or(*band);
      all = {row.name(), band->rows, std::max(before.height, band->height), min(before.first, band->first),
             min(before.end, band->end)};
    }
    return all;
  }

  bool probe(const Descendant& value, const Place& place) {
    const Buffer source = program_.buffers[place.buffer];
    const DType own = value.type.dtype, stored = source.type.dtype;
    if (own != stored && !is_byte_pair(own, stored) && !(is_float(own) && is_float(stored))) return false;
    const bool held = source.held_axis >= 0;
    const std::optional<Band> band = held ? finished_rows(place, value.type.shape) : std::nullopt;
    if (held && !band) return false;
    const int last = writers_[place.buffer].back();
    const int after = place.at_call_end ? static_cast<int>(program_.steps.size()) - 1
                      : held            ? last
                                        : when_whole(last, value.depth);
    // A loop's result that nothing reads does not last from one trip to the next.
    if (program_.in_arena(place.buffer) && lives_[place.buffer].value_or(Interval{}).hi < after) return false;

    const Room room = value.split_axis < 0 ? room_for_trips(value) : room_for_shares(value);
    Kernel copy = copy_kernel({stored, value.type.shape}, place.buffer, place.access, add_output({stored, room.shape}),
                              {room.index});
    if (!place.access.guard.empty()) copy.terms[0].literal = cast_elements(place.fill, stored);
    copy.band = band;
    copies_[after].push_back(scheduled(std::move(copy)));
    probes_.push_back({value.origins, program_.outputs.size() - 1, room.loops});
    return true;
  }

  int add_output(const Type& type) {
    Buffer output{Storage::Output, type, cat("probe ", probes_.size())};
    if (program_.ports_in_arena) output.offset = grow_arena(output.bytes());
    return program_.outputs.emplace_back(program_.add_buffer(output));
  }

  int64_t grow_arena(int64_t bytes) {
    const auto start = static_cast<int64_t>(llvm::alignTo(program_.arena_bytes, options_.target.alignment()));
    program_.arena_bytes = start + bytes;
    return start;
  }

  // Plain loops build quickly, and share no fault with the tiler.
  Kernel scheduled(Kernel copy) const {
    if (!options_.target.is_gpu()) return normalize_loops(std::move(copy), program_);
    schedule_kernel(copy, program_, options_);
    return copy;
  }

  // On a GPU, a copy is a phase of its own, which may need more of the words that launches hand on.
  void insert_copies() {
    std::vector<Step> steps = std::exchange(program_.steps, {});
    for (int now = 0; now < std::ssize(steps); ++now) {
      if (copies_.contains(now - 1)) steps[now].start = Step::Start::Launch;
      program_.steps.push_back(std::move(steps[now]));
      if (!copies_.contains(now)) continue;
      for (Kernel& copy : copies_[now]) program_.steps.push_back({.kernel = std::move(copy)});
    }
    if (options_.target.is_gpu()) grow_arena(8 * control_words(program_));
  }

  Program& program_;
  const Lineage& lineage_;
  const PipelineOptions& options_;
  const std::vector<int> regions_;
  const std::vector<Interval> phases_;
  const std::vector<std::optional<Interval>> lives_;
  std::vector<std::vector<int>> writers_;
  std::map<int, std::vector<Kernel>> copies_;  // By the step that they follow.
  std::vector<Probe> probes_;
};

}  // namespace

std::optional<Tensor> Probe::read(const Tensor& copied, const Type& type, const Bindings& symbols) const {
  Access access;
  for (const auto& [symbol, kept] : loops) {
    if (!symbols.contains(symbol) || !at_most(symbols.at(symbol) + 1, kept)) return std::nullopt;
    access.index.push_back(symbols.at(symbol));
  }
  llvm::append_range(access.index, axes_of(type.shape));
  const Tensor stored = evaluate_view(copied, to_ints(type.shape), access, copied);
  if (!is_byte_pair(stored.dtype(), type.dtype)) return cast_elements(stored, type.dtype);
  // A processor's products of bytes have had them stored 128 apart.
  Tensor bytes = Tensor::from_bytes(type.dtype, stored.shape(), stored.bytes());
  for (uint8_t& byte : bytes.mutable_elements<uint8_t>()) byte ^= 0x80;
  return bytes;
}

std::vector<Probe> add_probes(Program& program, const Lineage& lineage, const PipelineOptions& options) {
  return Prober(program, lineage, options).run();
}

}  // namespace ingot
