#include "ir/arithmetic.h"

#include <cmath>

#include "ir/narrow.h"
#include "runtime-min/sort.h"
#include "runtime-min/transcendental.h"

namespace ingot {
namespace {

using Accepts = ScalarInfo::Accepts;

template <class T>
constexpr bool takes(Accepts accepts) {
  return accepts == Accepts::All || (accepts == Accepts::Floats && std::is_floating_point_v<T>) ||
         (accepts == Accepts::Numbers && !std::is_same_v<T, bool>) ||
         (accepts == Accepts::Bits && std::is_integral_v<T>) ||
         (accepts == Accepts::Signed && (std::is_same_v<T, int16_t> || std::is_same_v<T, int32_t>));
}

template <class T, int Operands, class Function>
void fill_with(Tensor& result, const std::vector<Tensor>& operands, Function function) {
  const auto a = operands.front().elements<T>(), b = operands.back().elements<T>();
  const auto element = [&](size_t k) {
    if constexpr (Operands == 1) {
      return function(a[k]);
    } else {
      return function(a[k], b[k]);
    }
  };
  const auto out = result.mutable_elements<decltype(element(0))>();
  for (size_t k = 0; k < out.size(); ++k) out[k] = element(k);
}

template <class T>
void map_typed(ScalarOp op, Tensor& result, const std::vector<Tensor>& operands) {
  switch (op) {
#define INGOT_CASE(name, function, count, accepts, ...)                                    \
  case ScalarOp::name:                                                                     \
    if constexpr (takes<T>(Accepts::accepts)) {                                            \
      fill_with<T, count>(result, operands, [](auto... x) { return rt::function(x...); }); \
    }                                                                                      \
    return;
    INGOT_SCALAR_OPS(INGOT_CASE)
#undef INGOT_CASE
    default: break;
  }
  const auto out = result.mutable_elements<T>();
  const auto condition = operands[0].elements<bool>();
  const auto a = operands[1].elements<T>(), b = operands[2].elements<T>();
  for (size_t k = 0; k < out.size(); ++k) out[k] = condition[k] ? a[k] : b[k];
}

template <class T>
T combine(ScalarOp op, T a, T b) {
  if constexpr (!std::is_same_v<T, bool>) {
    if (op == ScalarOp::Add) return rt::add(a, b);
    if (op == ScalarOp::Mul) return rt::mul(a, b);
  }
  return op == ScalarOp::Min ? rt::minimum(a, b) : op == ScalarOp::Max ? rt::maximum(a, b) : b;
}

}  // namespace

Tensor map_elements(ScalarOp op, DType result, const std::vector<Tensor>& operands) {
  if (op == ScalarOp::Cast) return cast_elements(operands[0], result);
  if (op == ScalarOp::BitCast) return operands[0].retyped(result);
  Tensor out(result, operands[0].shape());
  dispatch(operands.back().dtype(), [&]<class T>(T) { map_typed<T>(op, out, operands); });
  return out;
}

Interval limits_of(DType dtype) {
  return {Tensor::scalar(dtype, -HUGE_VAL).as_int(), Tensor::scalar(dtype, HUGE_VAL).as_int()};
}

Tensor cast_elements(const Tensor& x, DType result) {
  if (x.dtype() == result) return x;
  if (is_narrow(x.dtype())) return cast_elements(widen_elements(x), result);
  if (is_narrow(result)) return narrow_elements(x, result);
  Tensor out(result, x.shape());
  dispatch(x.dtype(), [&]<class From>(From) {
    dispatch(result,
             [&]<class To>(To) { fill_with<From, 1>(out, {x}, [](From value) { return rt::cast<To>(value); }); });
  });
  return out;
}

Tensor reduce_runs(ScalarOp op, const Tensor& x, const Ints& shape) {
  Tensor out(x.dtype(), shape);
  const Tensor identity = identity_of(op, x.dtype());
  dispatch(x.dtype(), [&]<class T>(T) {
    using Wide = std::conditional_t<std::is_floating_point_v<T>, double, T>;
    auto next = x.elements<T>().begin();
    for (T& element : out.mutable_elements<T>()) {
      auto total = rt::cast<Wide>(identity.elements<T>()[0]);
      for (int64_t k = x.size() / out.size(); k > 0; --k) total = combine(op, total, rt::cast<Wide>(*next++));
      element = rt::cast<T>(total);
    }
  });
  return out;
}

Tensor combine_at(ScalarOp op, const Tensor& x, const Tensor& updates, const Ints& positions) {
  Tensor out = Tensor::from_bytes(x.dtype(), x.shape(), x.bytes());
  dispatch(x.dtype(), [&]<class T>(T) {
    const auto elements = out.mutable_elements<T>();
    auto next = updates.elements<T>().begin();
    for (const int64_t position : positions) elements[position] = combine(op, elements[position], *next++);
  });
  return out;
}

Tensor cumulate_along(ScalarOp op, const Tensor& x, int axis) {
  Tensor out = Tensor::from_bytes(x.dtype(), x.shape(), x.bytes());
  const int64_t stride = max_elements({x.shape().begin() + axis + 1, x.shape().end()});
  dispatch(x.dtype(), [&]<class T>(T) {
    const auto elements = out.mutable_elements<T>();
    for (int64_t k = 0; k < out.size(); ++k) {
      if (k / stride % x.shape()[axis] > 0) elements[k] = combine(op, elements[k - stride], elements[k]);
    }
  });
  return out;
}

Tensor sort_rows(ScalarOp first, const Tensor& x, const Ints& shape) {
  Tensor out(DType::I64, shape);
  const int64_t count = shape.back(), length = x.shape().back();
  require(count <= length, "cannot take ", count, " of ", length, " elements");
  dispatch(x.dtype(), [&]<class T>(T) {
    (first == ScalarOp::Max ? rt::sort<true, T> : rt::sort<false, T>)(out.mutable_elements<int64_t>().data(),
                                                                      x.elements<T>().data(), out.size() / count,
                                                                      length, count);
  });
  return out;
}

}  // namespace ingot
