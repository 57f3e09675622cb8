#include "ir/scalar_op.h"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

namespace ingot {
namespace {

using enum ScalarInfo::Accepts;

const std::vector<ScalarInfo>& table() {
  static const std::vector<ScalarInfo> rows = {
#define INGOT_ROW(name, function, ...) {llvm::convertToSnakeFromCamelCase(#name), #function, __VA_ARGS__},
      INGOT_SCALAR_OPS(INGOT_ROW)
#undef INGOT_ROW
          {"select", "select", 3, All, false, 1},
      {"cast", "cast", 1, All, false, 1},
      {"bit_cast", "bits_as", 1, All, false, 0},
      {"replace", "", 2, All, false, 0},
      {"call", "", 1, All, false, 0}};
  return rows;
}

}  // namespace

const ScalarInfo& info(ScalarOp op) { return table()[static_cast<size_t>(op)]; }

std::optional<ScalarOp> scalar_op_named(llvm::StringRef name) {
  for (size_t k = 0; k < static_cast<size_t>(ScalarOp::UserCall); ++k) {
    if (name == table()[k].name) return static_cast<ScalarOp>(k);
  }
  return std::nullopt;
}

bool accepts(ScalarOp op, DType dtype) {
  if (is_narrow(dtype)) return op >= ScalarOp::Select;
  switch (info(op).accepts) {
    case Floats: return is_float(dtype);
    case Numbers: return dtype != DType::Bool;
    case Bits: return !is_float(dtype);
    case Signed: return dtype == DType::I16 || dtype == DType::I32;
    case All: break;
  }
  return true;
}

Tensor identity_of(ScalarOp op, DType dtype) {
  switch (op) {
    case ScalarOp::Add: return Tensor::scalar(dtype, 0);
    case ScalarOp::Mul: return Tensor::scalar(dtype, 1);
    case ScalarOp::Min: return Tensor::scalar(dtype, HUGE_VAL);
    case ScalarOp::Max: return Tensor::scalar(dtype, dtype == DType::Bool ? 0 : -HUGE_VAL);
    default: fail("`", info(op).name, "` does not reduce");
  }
}

}  // namespace ingot
