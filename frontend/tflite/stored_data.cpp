#include "frontend/tflite/stored_data.h"

#include <algorithm>
#include <cstring>

#include "frontend/ops/array.h"
#include "frontend/tflite/model_def.h"
#include "ir/limits.h"
#include "tflite_generated.h"

namespace ingot::frontend::tflite {
namespace {

Ints numbers_in(flat::Numbers type, const void* table) {
  if (table == nullptr) return {};
  switch (type) {
    case flat::Numbers::Numbers32: return listed(static_cast<const flat::Numbers32*>(table)->numbers());
    case flat::Numbers::Numbers16: return listed(static_cast<const flat::Numbers16*>(table)->numbers());
    case flat::Numbers::Numbers8: return listed(static_cast<const flat::Numbers8*>(table)->numbers());
    default: return {};
  }
}

/// An axis of the tensor, or of its blocks.
struct Span {
  int64_t length, stride;
};

/// The tensor's axes, counted in blocks, and then those of a block.
std::vector<Span> spans_of(const Ints& shape, const Ints& order, const flat::Sparsity& sparsity) {
  std::vector<Span> spans;
  for (auto size = shape.begin(); size != shape.end(); ++size)
    spans.push_back({*size, max_elements({size + 1, shape.end()})});
  for (const int64_t axis : listed(sparsity.blocked_axes())) {
    const auto level = std::ranges::find(order, std::ssize(spans)) - order.begin();
    const int64_t block = sparsity.levels()->Get(level)->length();
    require(axis >= 0 && axis < std::ssize(shape) && block > 0 && spans[axis].length % block == 0,
            "its blocks do not divide its shape");
    spans.push_back({block, spans[axis].stride});
    spans[axis] = {spans[axis].length / block, spans[axis].stride * block};
  }
  return spans;
}

/// Where each entry of a level starts in the dense tensor, given those of the level before.
Ints descend(const Ints& outer, const flat::Level& level, Span span) {
  Ints inner;
  const Ints starts = numbers_in(level.starts_type(), level.starts());
  const Ints positions = numbers_in(level.positions_type(), level.positions());
  const bool compressed = level.compressed() != 0;
  require(!compressed || (starts.size() > outer.size() && starts[0] >= 0 && std::ranges::is_sorted(starts) &&
                          starts.back() <= std::ssize(positions)),
          "its sparse rows do not fit its indices");
  if (!compressed) Budget::spend(Budget::Bytes, max_elements({std::ssize(outer), span.length, size_of(DType::I64)}));
  for (size_t row = 0; row < outer.size(); ++row) {
    for (int64_t k = compressed ? starts[row] : 0; k < (compressed ? starts[row + 1] : span.length); ++k) {
      const int64_t position = compressed ? positions[k] : k;
      require(position >= 0 && position < span.length, "a sparse index is out of range");
      inner.push_back(outer[row] + position * span.stride);
    }
  }
  return inner;
}

}  // namespace

Tensor dense_tensor(DType dtype, const Ints& shape, llvm::StringRef bytes) {
  const int bits = dtype == DType::Bool ? 8 : bit_width(dtype);
  const int64_t needed = (max_elements(to_shape(shape)) * bits + 7) / 8;
  require(std::ssize(bytes) >= needed, "its buffer has ", bytes.size(), " bytes, but ", Type{dtype, to_shape(shape)},
          " takes ", needed);
  if (bits >= 8) return Tensor::from_bytes(dtype, shape, bytes.take_front(needed));
  Tensor tensor(dtype, shape);
  const int64_t lowest = limits_of(dtype).lo;
  for (int64_t k = 0; k < tensor.size(); ++k) {
    const int field = (bytes.bytes_begin()[k * bits / 8] >> (k * bits % 8)) & ((1 << bits) - 1);
    tensor.mutable_data()[k] = static_cast<char>((field ^ -lowest) + lowest);
  }
  return tensor;
}

Tensor sparse_tensor(DType dtype, const Ints& shape, llvm::StringRef bytes, const flat::Sparsity& sparsity) {
  const Ints order = listed(sparsity.order());
  const auto rank = std::ssize(shape) + std::ssize(listed(sparsity.blocked_axes()));
  require(
      std::ranges::is_permutation(order, axis_range(0, rank)) && sparsity.levels() && sparsity.levels()->size() == rank,
      "its sparse axes do not fit its shape");
  Tensor tensor(dtype, shape);
  const std::vector<Span> spans = spans_of(shape, order, sparsity);
  Ints places = {0};
  for (int level = 0; level < rank; ++level)
    places = descend(places, *sparsity.levels()->Get(level), spans[order[level]]);
  const Tensor stored = dense_tensor(dtype, {std::ssize(places)}, bytes);
  const int64_t size = size_of(dtype);
  for (int64_t k = 0; k < stored.size(); ++k)
    std::memcpy(tensor.mutable_data() + places[k] * size, stored.data() + k * size, size);
  return tensor;
}

}  // namespace ingot::frontend::tflite
