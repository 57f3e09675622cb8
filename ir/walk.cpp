#include "ir/walk.h"

#include <algorithm>

#include "ir/index_atoms.h"
#include "runtime-min/scalar.h"

namespace ingot {
namespace {

// A divisor is positive wherever the result is used, but may be anything where a guard fails.
int64_t value_of(Atom::Kind kind, int64_t a, int64_t b) {
  switch (kind) {
    case Atom::Kind::FloorDiv: return floor_quotient(a, std::max<int64_t>(b, 1));
    case Atom::Kind::Mod: return floor_remainder(a, std::max<int64_t>(b, 1));
    case Atom::Kind::Min: return std::min(a, b);
    case Atom::Kind::Max: return std::max(a, b);
    default: return rt::mul(a, b);
  }
}

}  // namespace

CompiledIndex::CompiledIndex(const IndexExpr& expr, const std::vector<std::string>& slots) : offset_(expr.offset()) {
  for (const auto& [factor, atom] : expr.summands()) {
    Part& part = parts_.emplace_back(Part{factor, atom->kind});
    if (atom->kind == Atom::Kind::Variable) {
      part.slot = std::ranges::find(slots, atom->name) - slots.begin();
      require(part.slot < slots.size(), atom->name, " has no value here");
    } else {
      part.sides = {{atom->left, slots}, {atom->right, slots}};
    }
  }
}

int64_t CompiledIndex::operator()(const int64_t* point) const {
  int64_t sum = offset_;
  for (const Part& part : parts_) {
    if (part.kind == Atom::Kind::Variable) {
      sum = rt::add(sum, rt::mul(part.factor, point[part.slot]));
      continue;
    }
    const int64_t a = part.sides[0](point), b = part.sides[1](point);
    sum = rt::add(sum, rt::mul(part.factor, value_of(part.kind, a, b)));
  }
  return sum;
}

Ints point_at(int64_t position, const Ints& shape) {
  Ints index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return index;
}

std::vector<std::string> slot_names(char prefix, size_t count, std::vector<std::string> others) {
  for (size_t k = 0; k < count; ++k) others.push_back(cat(prefix, k));
  return others;
}

}  // namespace ingot
