#include "frontend/ops/tables.h"

#include <bit>
#include <cmath>

#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "ir/arithmetic.h"

namespace ingot::frontend {
namespace {

template <class Key>
Array find_by(const std::vector<Key>& keys, const Array& x,
              const std::function<Array(const std::vector<Key>&)>& table) {
  std::map<Key, int64_t> in_order;
  int64_t of_nan = std::ssize(keys);
  for (int64_t position = 0; position < std::ssize(keys); ++position) {
    (std::isnan(keys[position]) ? of_nan : in_order[keys[position]]) = position;
  }
  Array found = number_like(integer_table(x, {}), std::ssize(keys)).broadcast(x.shape());
  if (of_nan < std::ssize(keys)) found = where(is_nan(x), number_like(found, of_nan), found);
  if (in_order.empty()) return found;

  std::vector<Key> sorted;
  Ints positions;
  for (const auto& [key, position] : in_order) {
    sorted.push_back(key);
    positions.push_back(position);
  }
  const Array candidates = table(sorted);
  const Array nearest = last_at_most(candidates, x);
  return where(equal(take(candidates, nearest, 0), x), take(integer_table(x, positions), nearest, 0), found);
}

}  // namespace

Tensor tensor_of(DType dtype, const std::vector<double>& numbers) {
  Tensor exact(DType::F64, {std::ssize(numbers)});
  std::ranges::copy(numbers, exact.mutable_elements<double>().begin());
  return cast_elements(exact, dtype);
}

Array table_like(const Array& x, const Ints& shape, const std::vector<double>& numbers) {
  require(max_elements(to_shape(shape)) == std::ssize(numbers), "there are ", numbers.size(),
          " numbers for a table of the shape [", join(shape), "]");
  return x.with(x.builder().constant(tensor_of(x.dtype(), numbers).reshaped(shape)));
}

Array integer_table(const Array& x, const Ints& numbers, DType dtype) {
  return x.with(x.builder().constant(cast_elements(Tensor::of_ints(numbers), dtype)));
}

Array last_at_most(const Array& sorted, const Array& x) {
  const IndexExpr last = sorted.size(-1) - 1;
  require(last.range().hi >= 0, "there is nothing to choose from");
  Array found = x.iota(DType::I64, x.shape(), 0);
  for (uint64_t step = std::bit_floor<uint64_t>(last.range().hi); step > 0; step /= 2) {
    const Array next = minimum(found + static_cast<double>(step), number_like(found, last));
    const Array there = sorted.rank() == 1 ? take(sorted, next, 0) : take_along(sorted, next, sorted.rank() - 1);
    found = where(less_equal(there, x), next, found);
  }
  return found;
}

Array find_in(const Tensor& keys, const Array& x) {
  require(is_float(keys.dtype()) == is_float(x.dtype()), "the keys are ", keys.type(), ", but the input is ",
          *x.value());
  if (!is_float(x.dtype())) {
    return find_by<int64_t>(keys.as_ints(), x.cast(DType::I64),
                            [&](const Ints& sorted) { return integer_table(x, sorted); });
  }
  const Array wide = keys.dtype() == DType::F64 ? x.cast(DType::F64) : x;
  std::vector<double> numbers(keys.size());
  for (int64_t k = 0; k < keys.size(); ++k) numbers[k] = keys.as_double(k);
  return find_by<double>(
      numbers, wide, [&](const std::vector<double>& sorted) { return table_like(wide, {std::ssize(sorted)}, sorted); });
}

}  // namespace ingot::frontend
