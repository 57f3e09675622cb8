#include "ir/type.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ingot {
namespace {

using enum DType;

struct Row {
  const char* name;
  DType storage;
  int bits;
  const char* c_name;  ///< Of the storage, or of a narrow float's format.
};

// In the order of DType.
constexpr auto kRows = std::to_array<Row>({
    {"f32", F32, 32, "float"},
    {"f64", F64, 64, "double"},
    {"i8", I8, 8, "int8_t"},
    {"i16", I16, 16, "int16_t"},
    {"i32", I32, 32, "int32_t"},
    {"i64", I64, 64, "int64_t"},
    {"u8", U8, 8, "uint8_t"},
    {"u16", U16, 16, "uint16_t"},
    {"u32", U32, 32, "uint32_t"},
    {"u64", U64, 64, "uint64_t"},
    {"bool", Bool, 8, "bool"},
    {"f16", U16, 16, "Float16"},
    {"bf16", U16, 16, "BFloat16"},
    {"f8e4m3fn", U8, 8, "Float8E4M3FN"},
    {"f8e4m3fnuz", U8, 8, "Float8E4M3FNUZ"},
    {"f8e5m2", U8, 8, "Float8E5M2"},
    {"f8e5m2fnuz", U8, 8, "Float8E5M2FNUZ"},
    {"f8e8m0", U8, 8, "Float8E8M0"},
    {"f4e2m1", U8, 4, "Float4E2M1"},
    {"i4", I8, 4},
    {"u4", U8, 4},
    {"i2", I8, 2},
    {"u2", U8, 2},
});

const Row& row(DType dtype) { return kRows[static_cast<size_t>(dtype)]; }

}  // namespace

DType storage_of(DType dtype) { return row(dtype).storage; }
DType widened(DType dtype) { return format_of(dtype) ? F32 : storage_of(dtype); }
int64_t size_of(DType dtype) { return (bit_width(dtype) + 7) / 8; }
int bit_width(DType dtype) { return row(dtype).bits; }
bool is_float(DType dtype) { return widened(dtype) == F32 || dtype == F64; }
bool is_integer(DType dtype) { return !is_float(dtype) && dtype != Bool; }
const char* name_of(DType dtype) { return row(dtype).name; }
const char* c_name_of(DType dtype) { return row(storage_of(dtype)).c_name; }
const char* format_of(DType dtype) { return is_narrow(dtype) ? row(dtype).c_name : nullptr; }

std::optional<DType> dtype_named(llvm::StringRef name) {
  for (size_t k = 0; k < kRows.size(); ++k) {
    if (name == kRows[k].name) return static_cast<DType>(k);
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
