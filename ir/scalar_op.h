// The table of scalar operations. What each means is the function of the same name in runtime-min.
#pragma once

#include "ir/tensor.h"

// Enumerator, function, operands, accepted types, gives bool, cycles per vector (0: has no vector form).
#define INGOT_SCALAR_OPS(X)                       \
  X(Neg, neg, 1, Numbers, false, 1)               \
  X(Abs, magnitude, 1, Numbers, false, 1)         \
  X(Floor, floor, 1, Floats, false, 4)            \
  X(Ceil, ceil, 1, Floats, false, 4)              \
  X(Round, round_even, 1, Floats, false, 3)       \
  X(Sqrt, sqrt, 1, Floats, false, 9)              \
  X(Exp, exp, 1, Floats, false, 10)               \
  X(Sigmoid, sigmoid, 1, Floats, false, 12)       \
  X(Tanh, tanh, 1, Floats, false, 18)             \
  X(Erf, erf, 1, Floats, false, 24)               \
  X(Log, log, 1, Floats, false, 20)               \
  X(Log1p, log1p, 1, Floats, false, 28)           \
  X(Expm1, expm1, 1, Floats, false, 16)           \
  X(Sin, sin, 1, Floats, false, 0)                \
  X(Cos, cos, 1, Floats, false, 0)                \
  X(Tan, tan, 1, Floats, false, 0)                \
  X(Asin, asin, 1, Floats, false, 0)              \
  X(Acos, acos, 1, Floats, false, 0)              \
  X(Atan, atan, 1, Floats, false, 0)              \
  X(Sinh, sinh, 1, Floats, false, 0)              \
  X(Cosh, cosh, 1, Floats, false, 0)              \
  X(Asinh, asinh, 1, Floats, false, 0)            \
  X(Acosh, acosh, 1, Floats, false, 0)            \
  X(Atanh, atanh, 1, Floats, false, 0)            \
  X(Not, bit_not, 1, Bits, false, 1)              \
  X(Add, add, 2, Numbers, false, 1)               \
  X(Sub, sub, 2, Numbers, false, 1)               \
  X(Mul, mul, 2, Numbers, false, 1)               \
  X(MulOrZero, mul_or_zero, 2, Floats, false, 3)  \
  X(Div, divide, 2, Numbers, false, 6)            \
  X(Mod, modulo, 2, Numbers, false, 0)            \
  X(Rem, rem, 2, Numbers, false, 0)               \
  X(Pow, power, 2, Numbers, false, 0)             \
  X(Min, minimum, 2, All, false, 2)               \
  X(Max, maximum, 2, All, false, 2)               \
  X(And, bit_and, 2, Bits, false, 1)              \
  X(Or, bit_or, 2, Bits, false, 1)                \
  X(Xor, bit_xor, 2, Bits, false, 1)              \
  X(ShiftLeft, shift_left, 2, Bits, false, 1)     \
  X(ShiftRight, shift_right, 2, Bits, false, 1)   \
  X(MulHigh, mul_high, 2, Signed, false, 6)       \
  X(RoundShift, round_shift, 2, Signed, false, 5) \
  X(Equal, equal, 2, All, true, 1)                \
  X(Less, less, 2, All, true, 1)                  \
  X(LessEqual, less_equal, 2, All, true, 1)

namespace ingot {

/// Integer `Div` and `Rem` truncate; `Mod` takes the divisor's sign. `Min` and `Max` propagate NaN. `MulHigh`
/// and `RoundShift` are fixed-point arithmetic, on i16 and i32.
enum class ScalarOp : uint8_t {
#define INGOT_ENUMERATOR(name, ...) name,
  INGOT_SCALAR_OPS(INGOT_ENUMERATOR)
#undef INGOT_ENUMERATOR
      Select,  ///< A bool, then the values for true and for false.
  Cast,        ///< To the result's type. Floats truncate and saturate to integers; integers wrap.
  BitCast,     ///< The same bytes as the result's type, which is not a bool or a narrow integer.
  Replace,     ///< The second operand. It is how a plain scatter combines.
  UserCall,    ///< A function of the user's. Only kernels have it.
};

struct ScalarInfo {
  enum class Accepts : uint8_t { Floats, Numbers, Bits, Signed, All };
  std::string name;  ///< In the IR.
  const char* function;
  int operands;
  Accepts accepts;
  bool gives_bool;
  int vector_cycles;
};

const ScalarInfo& info(ScalarOp op);
std::optional<ScalarOp> scalar_op_named(llvm::StringRef name);
bool accepts(ScalarOp op, DType dtype);
/// What a reduction of nothing gives. Only `Add`, `Mul`, `Min` and `Max` reduce.
Tensor identity_of(ScalarOp op, DType dtype);

}  // namespace ingot
