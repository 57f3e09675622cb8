#include "ir/type.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ingot {
namespace {

struct Spelling {
  const char* ir;
  const char* c;
};

// In the order of DType.
constexpr auto kSpellings = std::to_array<Spelling>({{"f32", "float"},
                                                     {"f64", "double"},
                                                     {"i8", "int8_t"},
                                                     {"i16", "int16_t"},
                                                     {"i32", "int32_t"},
                                                     {"i64", "int64_t"},
                                                     {"u8", "uint8_t"},
                                                     {"u16", "uint16_t"},
                                                     {"u32", "uint32_t"},
                                                     {"u64", "uint64_t"},
                                                     {"bool", "bool"}});

}  // namespace

int64_t size_of(DType dtype) {
  return dispatch(dtype, [](auto zero) { return int64_t{sizeof zero}; });
}

bool is_float(DType dtype) { return dtype == DType::F32 || dtype == DType::F64; }
bool is_integer(DType dtype) { return !is_float(dtype) && dtype != DType::Bool; }
const char* name_of(DType dtype) { return kSpellings[static_cast<size_t>(dtype)].ir; }
const char* c_name_of(DType dtype) { return kSpellings[static_cast<size_t>(dtype)].c; }

std::optional<DType> dtype_named(llvm::StringRef name) {
  for (size_t k = 0; k < kSpellings.size(); ++k) {
    if (name == kSpellings[k].ir) return static_cast<DType>(k);
  }
  return std::nullopt;
}

Shape to_shape(const Ints& sizes) { return {sizes.begin(), sizes.end()}; }

Ints to_ints(const Shape& shape) {
  Ints sizes;
  for (const IndexExpr& size : shape) sizes.push_back(size.constant());
  return sizes;
}

bool is_static(const Shape& shape) { return std::ranges::all_of(shape, &IndexExpr::is_constant); }

IndexExpr element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), IndexExpr(1), std::multiplies{});
}

int64_t max_elements(const Shape& shape) {
  IndexExpr count = 1;
  for (const IndexExpr& size : shape) count = count * std::max<int64_t>(size.range().hi, 0);
  return count.constant();
}

Bindings bind_sizes(const std::vector<Size>& sizes, const std::vector<Type>& declared, const std::vector<Type>& given) {
  require(given.size() == declared.size(), "the model takes ", declared.size(), " inputs, not ", given.size());
  Bindings values;
  for (size_t k = 0; k < given.size(); ++k) {
    Type expected = declared[k];
    for (int axis = 0; axis < std::min(expected.rank(), given[k].rank()); ++axis) {
      IndexExpr& extent = expected.shape[axis];
      if (extent.is_variable()) values.try_emplace(extent.name(), given[k].shape[axis]);
      extent = extent.substitute(values);
    }
    require(expected == given[k], "input ", k, " should be ", expected, ", not ", given[k]);
  }
  for (const Size& size : sizes) {
    const int64_t value = values.try_emplace(size.symbol, size.range.hi).first->second.constant();
    require(value >= size.range.lo && value <= size.range.hi, "the size '", size.name, "' is ", value, ", outside ",
            size.range.lo, "..", size.range.hi);
  }
  return values;
}

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, DType dtype) { return out << name_of(dtype); }

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const Type& type) {
  return out << type.dtype << "[" << join(type.shape) << "]";
}

}  // namespace ingot
