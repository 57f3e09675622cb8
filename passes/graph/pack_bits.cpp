// Constants of 4 or 2 bits are stored several to a byte, and taken apart where they are cast or gathered.
#include <algorithm>
#include <cmath>

#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

using enum ScalarOp;

/// Below this, the code to unpack costs more than packing saves.
constexpr int64_t kMinElements = 256;

/// What a field of zeros stands for. Fields are never negative, so a shift and a mask get them back.
int64_t offset_of(DType dtype) { return is_float(dtype) ? 0 : Tensor::scalar(dtype, -HUGE_VAL).as_int(); }

Tensor packed_along(const Tensor& x, int axis) {
  const int bits = bit_width(x.dtype()), per_byte = 8 / bits;
  const int64_t length = x.shape()[axis], offset = offset_of(x.dtype());
  const int64_t inner = max_elements({x.shape().begin() + axis + 1, x.shape().end()});
  Ints shape = x.shape();
  shape[axis] = (length + per_byte - 1) / per_byte;
  Tensor packed(DType::U8, shape);
  const auto bytes = packed.mutable_elements<uint8_t>();
  const auto values = x.elements<int8_t>();
  for (int64_t row = 0; row < x.size() / inner; ++row) {
    const int64_t position = row % length, start = (row / length * shape[axis] + position / per_byte) * inner;
    for (int64_t k = 0; k < inner; ++k) {
      bytes[start + k] |= (values[row * inner + k] - offset) << (position % per_byte * bits);
    }
  }
  return packed;
}

bool mentions(const IndexExpr& position, char prefix) {
  Names names;
  position.collect_variables(names);
  return std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(prefix); });
}

/// A contraction runs in vectors along the axes that it keeps, so its weights are packed along one that it sums.
std::unordered_map<Value, int> summed_axes(const Graph& graph) {
  std::unordered_map<Value, int> axes;
  std::unordered_map<Value, Value> starts;  // Of chains of maps.
  const auto start_of = [&](Value x) { return starts.contains(x) ? starts.at(x) : x; };
  for_each_node(graph.body, [&](const Node& node) {
    if (node.op == Op::Map && node.inputs[0]->shape == node.result()->shape)
      starts[node.result()] = start_of(node.inputs[0]);
    for (size_t k = 0; node.op == Op::Contract && k < 2; ++k) {
      const Shape& index = node.accesses[k].index;
      const auto summed =
          std::ranges::find_if(index, [](const IndexExpr& position) { return mentions(position, 'r'); });
      if (summed != index.end()) axes.try_emplace(start_of(node.inputs[k]), summed - index.begin());
    }
  });
  return axes;
}

class Packer {
 public:
  explicit Packer(const Graph& graph) : axes_(summed_axes(graph)) {}

  Values operator()(Builder& b, const Node& node) {
    const bool gathers = node.op == Op::Gather;
    if (!gathers && (node.op != Op::Map || node.scalar != Cast)) return {};
    const Value x = node.inputs[0];
    if (!constant_in(x) || bit_width(x->dtype) >= 8 || constant_in(x)->size() < kMinElements) return {};
    const Shape& shape = node.result()->shape;
    Access access = gathers ? node.accesses[0] : Access{axes_of(shape)};
    const int axis = axes_.try_emplace(x, gathers ? x->rank() - 1 : 0).first->second;
    if (mentions(access.index[axis], 'g')) return {};

    const int bits = bit_width(x->dtype);
    const IndexExpr position = std::exchange(access.index[axis], floor_div(access.index[axis], 8 / bits));
    if (!packed_.contains(x)) packed_[x] = packed_along(*constant_in(x), axis);
    const Value table = b.constant(packed_[x]);
    const Value bytes = gathers
                            ? b.gather(table, {node.inputs.begin() + 1, node.inputs.end()}, shape, node.extents, access)
                            : b.view(table, shape, access);
    return {b.cast(unpack(b, bytes, mod(position, 8 / bits), x->dtype), node.result()->dtype)};
  }

 private:
  static Value unpack(Builder& b, Value bytes, const IndexExpr& place, DType dtype) {
    // As a table rather than an iota, the shifts count as weights, and fuse with the rest.
    Tensor shifts(DType::I32, {8 / bit_width(dtype)});
    for (int k = 0; k < shifts.size(); ++k) shifts.mutable_elements<int32_t>()[k] = k * bit_width(dtype);
    const Value wide = b.cast(bytes, DType::I32);
    const Value shifted = b.map(ShiftRight, {wide, b.view(b.constant(shifts), bytes->shape, {{place}})});
    const Value field = b.map(And, {shifted, b.like(wide, (1 << bit_width(dtype)) - 1)});
    if (is_float(dtype)) return b.bit_cast(b.cast(field, DType::U8), dtype);
    return offset_of(dtype) == 0 ? field : b.add(field, b.like(wide, static_cast<double>(offset_of(dtype))));
  }

  std::unordered_map<Value, int> axes_;
  std::unordered_map<Value, Tensor> packed_;
};

}  // namespace

void pack_bits(Graph& graph) { rewrite(graph, Packer(graph)); }

}  // namespace ingot
