// Element types, shapes and tensor types.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/index_expr.h"

namespace ingot {

// clang-format off
enum class DType : uint8_t {
  F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, Bool,
  // The narrow types are stored, moved, selected and cast, but take part in no arithmetic.
  F16, BF16, F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F8E8M0, F4E2M1, I4, U4, I2, U2
};
// clang-format on

inline bool is_narrow(DType dtype) { return dtype > DType::Bool; }
/// The integer type that holds a narrow float's code or a narrow integer's value; any other type itself.
DType storage_of(DType dtype);
/// What a narrow type is computed in: f32, i8 or u8. Any other type is itself.
DType widened(DType dtype);

/// Calls `visit` with a zero of the C++ type that stores `dtype`. For a narrow float, that is its code.
template <class Visit>
decltype(auto) dispatch(DType dtype, Visit&& visit) {
  switch (storage_of(dtype)) {
    case DType::F32: return visit(float{});
    case DType::F64: return visit(double{});
    case DType::I8: return visit(int8_t{});
    case DType::I16: return visit(int16_t{});
    case DType::I32: return visit(int32_t{});
    case DType::I64: return visit(int64_t{});
    case DType::U8: return visit(uint8_t{});
    case DType::U16: return visit(uint16_t{});
    case DType::U32: return visit(uint32_t{});
    case DType::U64: return visit(uint64_t{});
    default: break;
  }
  return visit(bool{});
}

/// In bytes. Types of fewer than 8 bits take one each.
int64_t size_of(DType dtype);
int bit_width(DType dtype);
bool is_float(DType dtype);
bool is_integer(DType dtype);
/// As in the IR: `f32`.
const char* name_of(DType dtype);
/// Its storage, as in C: `float`, `int8_t`.
const char* c_name_of(DType dtype);
/// A narrow float's name in runtime-min: `Float16`. Null for other types.
const char* format_of(DType dtype);
std::optional<DType> dtype_named(llvm::StringRef name);

using Shape = std::vector<IndexExpr>;
using Ints = std::vector<int64_t>;

/// The lists, one after another.
template <class T = IndexExpr>
std::vector<T> joined(std::initializer_list<std::vector<T>> parts) {
  std::vector<T> all;
  for (const std::vector<T>& each : parts) all.insert(all.end(), each.begin(), each.end());
  return all;
}

/// Past these, a model is refused.
constexpr int kMaxRank = 32;
constexpr int64_t kMaxElements = int64_t{1} << 40;

Shape to_shape(const Ints& sizes);
/// Throws if a size is known only at run time.
Ints to_ints(const Shape& shape);
bool is_static(const Shape& shape);
IndexExpr element_count(const Shape& shape);
/// The most elements that a tensor of this shape can have.
int64_t max_elements(const Shape& shape);

struct Type {
  DType dtype = DType::F32;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t max_bytes() const { return max_elements(shape) * size_of(dtype); }
  bool operator==(const Type&) const = default;
};

/// A size that the caller gives with each call. It is a whole axis of at least one input.
struct Size {
  std::string name;  ///< As in the model.
  std::string symbol;
  Interval range;

  IndexExpr variable() const { return IndexExpr::variable(symbol, range); }
};

/// The value of each size, from the shapes that the inputs really have. Throws if those do not fit the declared ones.
Bindings bind_sizes(const std::vector<Size>& sizes, const std::vector<Type>& declared, const std::vector<Type>& given);

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, DType dtype);
/// As in the IR: `f32[1, 3]`.
llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const Type& type);

}  // namespace ingot
