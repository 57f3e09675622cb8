// Replays every trip of each loop over bands, with the kernels' own indices.
#include <algorithm>

#include "passes/passes.h"

namespace ingot {
namespace {

class Replay {
 public:
  Replay(const Program& program, size_t loop) : program_(program), head_(program.steps[loop]) {
    while (const std::optional<Band>& band = program.steps[++loop].kernel.band)
      members_.push_back({program.steps[loop].kernel, *band});
    require(program.steps[loop].kind == Step::Kind::End, "internal error: step ", loop, " has no band");
  }

  void run() {
    for (int64_t trip = 0; trip < head_.trips.constant(); ++trip) {
      for (Member& member : members_) call(member, {{head_.symbol, {trip, trip}}});
    }
    for (const Member& member : members_) {
      require(member.done == extent_of(member), "internal error: rows of b", member.kernel.store().buffer,
              " are left out");
    }
  }

 private:
  struct Member {
    const Kernel& kernel;
    const Band& band;
    int64_t earlier = 0, done = 0;  ///< Rows, before this trip and so far.
  };

  static int64_t extent_of(const Member& member) {
    std::vector<Axis> axes = member.kernel.axes;
    for (const Term& term : member.kernel.terms) axes.insert(axes.end(), term.axes.begin(), term.axes.end());
    return std::ranges::find(axes, member.band.axis, &Axis::name)->extent.constant();
  }

  void call(Member& member, const Ranges& trip) {
    const int64_t first = member.band.first.range(trip).lo, end = member.band.end.range(trip).lo;
    const Buffer& result = program_.buffers[member.kernel.store().buffer];
    require(first == member.done && end >= first && end - first <= member.band.height &&
                (result.held_axis < 0 || end - first <= result.held_rows),
            "internal error: the bands of b", member.kernel.store().buffer, " do not follow each other");
    for (int64_t row = first; row < end; ++row) {
      for (const Term& load : member.kernel.terms) {
        for (const Member* writer = members_.data(); writer != &member && load.kind == Term::Kind::Load; ++writer) {
          if (writer->kernel.store().buffer == load.buffer) read(load, {{member.band.axis, {row, row}}}, *writer);
        }
      }
    }
    member.earlier = first;
    member.done = end;
  }

  void read(const Term& load, const Ranges& row, const Member& writer) const {
    const Buffer& buffer = program_.buffers[load.buffer];
    const Shape& stored = writer.kernel.store().access.index;
    const auto is_row = [&](const IndexExpr& index) { return index.is_variable() && index.name() == writer.band.axis; };
    const int64_t axis = std::ranges::find_if(stored, is_row) - stored.begin();
    require(axis < std::ssize(stored) && (buffer.held_axis < 0 || buffer.held_axis == axis), "internal error: b",
            load.buffer, " is read before it is complete");
    // What lies outside is padding.
    const Interval reach = load.access.index[axis].range(row);
    const int64_t lo = std::max<int64_t>(reach.lo, 0), hi = std::min(reach.hi, buffer.type.shape[axis].constant() - 1);
    if (lo > hi) return;
    require(hi < writer.done, "internal error: row ", hi, " of b", load.buffer, " is read before it is written");
    require(buffer.held_axis < 0 || (lo >= writer.done - buffer.held_rows && (buffer.carried || lo >= writer.earlier)),
            "internal error: row ", lo, " of b", load.buffer, " is read after it is lost");
  }

  const Program& program_;
  const Step& head_;
  std::vector<Member> members_;
};

}  // namespace

void validate_bands(const Program& program) {
  const std::vector<int> regions = program.regions();
  std::map<int, int> loop_of;
  for (size_t now = 0; now < program.steps.size(); ++now) {
    const Step& step = program.steps[now];
    if (step.over_bands) Replay(program, now).run();
    for (const Term& term : step.kernel.terms) {
      if (!term.touches_memory() || program.buffers[term.buffer].held_axis < 0) continue;
      require(step.kernel.band && loop_of.try_emplace(term.buffer, regions[now]).first->second == regions[now],
              "internal error: b", term.buffer, " is needed whole");
    }
  }
}

}  // namespace ingot
