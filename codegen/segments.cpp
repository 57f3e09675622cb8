#include "codegen/segments.h"

#include <algorithm>

#include "codegen/run_time_segments.h"

namespace ingot {
namespace {

constexpr size_t kMaxCuts = 6;

// The first position at which `condition` starts or stops holding for certain.
std::optional<int64_t> turning_point(const IndexExpr& condition, const std::string& name) {
  const int64_t stride = condition.stride(name).value_or(0);
  if (stride == 0) return {};
  const int64_t worst = condition.substitute({{name, 0}}).range().lo;
  return (stride > 0 ? ceil_div(-worst, stride) : floor_div(worst, -stride) + 1).constant();
}

class Cutter {
 public:
  Cutter(const Kernel& kernel, const Axis& axis, const Bindings& bound, const Stepping& stepping)
      : name_(axis.name), stepping_(stepping), cuts_{0, axis.extent.constant()} {
    for (const Term& term : kernel.terms) {
      if (!term.padded && term.access.uses(name_)) accesses_.push_back(term.access.substitute(bound));
    }
  }

  std::set<int64_t> run() {
    // A second round sees the clamps that were nested in others.
    for (int round = 0; round < 2 && stepping_.cuts; ++round) {
      const Ints cuts(cuts_.begin(), cuts_.end());
      for (size_t k = 1; k < cuts.size(); ++k) cut_between(cuts[k - 1], cuts[k]);
    }
    return cuts_;
  }

 private:
  void cut_between(int64_t begin, int64_t end) {
    const Bindings narrowed{{name_, IndexExpr::variable(name_, {begin, end - 1})}};
    for (const Access& whole : accesses_) {
      const Access access = whole.substitute(narrowed);
      for (const IndexExpr& condition : access.guard) cut_for_guard(condition);
      if (stepping_.aligned && stepping_.lanes == 1) continue;
      for (const IndexExpr& position : access.index)
        position.for_each_atom([&](const Atom& atom) { cut_for_atom(atom); });
    }
  }

  void add(int64_t position, bool round_up) {
    if (stepping_.aligned)
      position = stepping_.tile * (round_up ? ceil_div : floor_div)(position, stepping_.tile).constant();
    if (position > 0 && position < *cuts_.rbegin() && cuts_.size() < kMaxCuts + 2) cuts_.insert(position);
  }

  // A tile that holds the turning point goes with the border, not with the interior.
  void cut_for_guard(const IndexExpr& condition) {
    if (const auto position = turning_point(condition, name_)) add(*position, condition.stride(name_) > 0);
  }

  void cut_at_sign(const IndexExpr& difference) {
    const std::optional<int64_t> position = turning_point(difference, name_);
    if (!position || difference.summands().size() != 1) return;
    add(*position, false);
    add(*position, true);
  }

  void cut_for_atom(const Atom& atom) {
    if (atom.kind == Atom::Kind::Min || atom.kind == Atom::Kind::Max) return cut_at_sign(atom.left - atom.right);
    if ((atom.kind != Atom::Kind::Mod && atom.kind != Atom::Kind::FloorDiv) || !atom.right.is_constant()) return;
    const Interval wraps = floor_div(atom.left, atom.right).range();
    if (wraps.hi - wraps.lo > 2) return;
    for (int64_t wrap = wraps.lo + 1; wrap <= wraps.hi; ++wrap) cut_at_sign(atom.left - wrap * atom.right);
  }

  const std::string& name_;
  const Stepping& stepping_;
  std::vector<Access> accesses_;
  std::set<int64_t> cuts_;
};

}  // namespace

std::vector<Segment> segments_of(const Kernel& kernel, const Axis& axis, const Bindings& bound,
                                 const Stepping& stepping) {
  if (!axis.extent.is_constant()) return run_time_segments(kernel, axis, stepping);
  std::vector<Segment> segments;
  int64_t begin = 0;
  for (const int64_t end : Cutter(kernel, axis, bound, stepping).run()) {
    const int64_t whole = (end - begin) / stepping.tile, rest = (end - begin) % stepping.tile;
    if (whole > 0) segments.push_back({begin, whole, stepping.tile});
    if (rest > 0) segments.push_back({end - rest, 1, rest});
    begin = end;
  }
  return segments;
}

}  // namespace ingot
