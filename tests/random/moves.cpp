// The hazards that move elements about.
#include <llvm/ADT/STLExtras.h>

#include "tests/random/hazards.h"

namespace ingot {

using frontend::replaced;

Value Hazards::peer(Value x) {
  Values peers = {x};
  llvm::copy_if(pool_, std::back_inserter(peers), [&](Value other) { return Type(*other) == *x; });
  return peers[pick(peers.size())];
}

IndexExpr Hazards::given_below(int64_t count) {
  const Value given = input({DType::I64});
  return b_.symbol(b_.map(Mod, {given, b_.like(given, static_cast<double>(count))}), {0, count - 1});
}

// What a roll would take from `start` on, but for one detail.
Value Hazards::spoiled_part(Value x, int axis, int64_t start, int64_t length) {
  const Array whole = array(x);
  const int other = axis_of(x);
  switch (pick(6)) {
    case 0: return b_.slice(x, axis, start > 0 ? start - 1 : 1, length);
    case 1: return b_.slice(peer(x), axis, start, length);
    case 2: return whole.flip(other).slice(axis, start, length).value();
    case 3: return b_.slice(b_.roll(x, replaced(Shape(x->rank()), other, 1)), axis, start, length);
    case 4:
      require(2 * length - 1 <= x->shape[axis].constant(), "it does not fit");
      return b_.slice(x, axis, 0, length, 2);
    default: return whole.move_axis(other, axis).reshape(x->shape).slice(axis, start, length).value();
  }
}

Value Hazards::near_roll(Value x) {
  const int axis = axis_of(x);
  const int64_t extent = x->shape[axis].constant();
  require(extent > 2, "it does not fit");
  const int64_t cut = 1 + pick(extent - 2), middle = cut + 1 + pick(extent - cut - 1);
  std::vector<std::pair<int64_t, int64_t>> runs = {{cut, extent - cut}, {0, cut}};
  if (chance(3)) runs = {{cut, middle - cut}, {middle, extent - middle}, {0, cut}};
  Values parts;
  for (const auto& [start, length] : runs) parts.push_back(b_.slice(x, axis, start, length));
  const size_t odd = pick(parts.size());
  switch (pick(6)) {
    case 0: std::swap(parts[odd], parts[0]); break;
    case 1: parts[odd] = b_.slice(parts[odd], axis, pick(2), runs[odd].second - 1); break;
    case 2: parts.push_back(parts[odd]); break;
    default: parts[odd] = spoiled_part(x, axis, runs[odd].first, runs[odd].second);
  }
  return b_.concat(parts, chance(8) ? axis_of(x) : axis);
}

Value Hazards::spelled_roll(Value x) {
  const int axis = axis_of(x);
  const IndexExpr extent = x->shape[axis];
  require(extent.range().lo > 0, "it does not fit");
  const int64_t shift = pick(extent.range().lo + 1);
  if (chance(3)) return b_.slice(b_.concat({x, chance(4) ? peer(x) : x}, axis), axis, shift, extent);
  if (chance(2) || !extent.is_constant()) {
    Shape shifts(x->rank());
    for (IndexExpr& each : shifts) each = chance(2) ? 0 : chance(5) ? given_below(9) - 4 : pick(81) - 40;
    return b_.roll(x, shifts);
  }
  Ints positions(extent.constant());
  for (int64_t k = 0; k < std::ssize(positions); ++k) positions[k] = (k + shift) % std::ssize(positions);
  if (chance(2)) positions[pick(positions.size())] = 0;
  const Value indices = array(b_.constant(Tensor::of_ints(positions))).along(axis, x->rank()).value();
  return b_.gather(x, {indices}, x->shape, {extent}, {replaced(axes_of(x->shape), axis, subscripts_of({extent})[0])});
}

// Written over its operand, such a result would read what it has replaced.
Value Hazards::with_neighbours(Value x) {
  const Array own = array(x);
  const int axis = axis_of(x);
  const IndexExpr extent = x->shape[axis];
  switch (pick(5)) {
    case 0: return (own - own.flip(axis)).value();
    case 1: return (own - own.move_axis(axis, axis_of(x)).reshape(x->shape)).value();
    case 2: return (own - own.reduce(Add, {axis}) * 0.125).value();
    case 3: require(extent.range().lo > 0, "it does not fit"); return (own - own.slice(axis, 0, 1)).value();
    default: {
      Access shifted{axes_of(x->shape)};
      shifted.index[axis] = shifted.index[axis] + one_of({-17, -2, -1, 1, 2, 16});
      shifted.keep_within(shifted.index[axis], extent);
      return (own - own.view(x->shape, shifted)).value();
    }
  }
}

// x[start : start + length] = something, which may be another part of x.
Value Hazards::assign(Value x) {
  const int axis = axis_of(x);
  const int64_t extent = x->shape[axis].constant(), length = pick(extent + 1), start = pick(extent - length + 1);
  require(extent > 0, "it does not fit");
  const Value source = chance(2) ? peer(x) : unary(x);
  const Value part = b_.slice(source, axis, pick(extent - length + 1), length);
  const Shape at = axes_of(part->shape);
  const Value positions = b_.iota(DType::I64, part->shape, start + (chance(4) ? length - 1 - at[axis] : at[axis]));
  return b_.scatter(one_of({Replace, Replace, Add}), x, part, {positions}, {extent},
                    {replaced(at, axis, subscripts_of({extent})[0])});
}

Value Hazards::dense_block(Value x) {
  const int axis = axis_of(x);
  Values parts = {x, unary(x)};
  for (int64_t left = 1 + pick(2); left > 0; --left) {
    pool_.push_back(b_.concat(parts, axis));
    const Value layer = b_.map(Tanh, {b_.reduce(Add, pool_.back(), {axis}, true)});
    parts.insert(chance(5) ? parts.begin() + 1 : parts.end(), layer);
  }
  return b_.concat(parts, axis);
}

Value Hazards::through_nothing(Value x) {
  const int axis = axis_of(x);
  const Value nothing = b_.slice(x, axis, chance(2) ? x->shape[axis] : 0, 0), more = unary(nothing);
  extras_.push_back(more);
  switch (pick(5)) {
    case 0: return more;
    case 1: return b_.concat({nothing, x, more}, axis);
    case 2: return b_.map(Max, {x, b_.reduce(one_of({Add, Mul, Max}), more, {axis}, true)});
    case 3: return frontend::pad(array(more), replaced(Shape(x->rank()), axis, 2), Shape(x->rank())).value();
    default: return matmul(array(more).move_axis(axis, x->rank() - 1).value());
  }
}

Value Hazards::cut_by_data(Value x) {
  const int axis = axis_of(x);
  const int64_t extent = x->shape[axis].constant();
  const IndexExpr cut = given_below(extent + 1);
  return chance(2) ? b_.slice(x, axis, 0, cut) : b_.slice(x, axis, cut, extent - cut);
}

// Little of x is read, so less of it need be computed.
Value Hazards::corner(Value x) {
  const int axis = axis_of(x);
  const int64_t least = x->shape[axis].range().lo;
  require(least > 1, "it does not fit");
  const int64_t length = 1 + pick(least / 2);
  return b_.slice(x, axis, chance(2) ? x->shape[axis] - length : pick(least - length), length);
}

}  // namespace ingot
