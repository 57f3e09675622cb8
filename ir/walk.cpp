#include "ir/walk.h"

#include <algorithm>

#include "ir/index_atoms.h"

namespace ingot {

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
      sum += part.factor * point[part.slot];
      continue;
    }
    const int64_t a = part.sides[0](point), b = part.sides[1](point);
    switch (part.kind) {
      case Atom::Kind::FloorDiv: sum += part.factor * floor_quotient(a, b); break;
      case Atom::Kind::Mod: sum += part.factor * floor_remainder(a, b); break;
      case Atom::Kind::Min: sum += part.factor * std::min(a, b); break;
      case Atom::Kind::Max: sum += part.factor * std::max(a, b); break;
      default: sum += part.factor * a * b;
    }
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
