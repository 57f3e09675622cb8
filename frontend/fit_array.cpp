#include "frontend/fit_array.h"

#include <cmath>

#include "ir/arithmetic.h"
#include "ir/narrow.h"
#include "ir/walk.h"

namespace ingot::frontend {
namespace {

/// It holds every integer of 64 bits.
using Exact = long double;

// Some narrow floats have no infinity, and saturate instead.
bool overflows(Exact value, double rounded, DType wanted) {
  const bool saturates = size_of(wanted) == 1 && std::abs(value) > largest_finite(wanted);
  return saturates ? !std::isinf(value) || !std::isinf(rounded) : std::isfinite(value) && !std::isfinite(rounded);
}

/// Why an integer type or bool cannot hold the value. Empty if it can.
std::string integer_fault(Exact value, const Tensor& lowest, const Tensor& highest) {
  if (std::isnan(value) || value != std::trunc(value)) return "is not a whole number";
  const Exact end = highest.dtype() == DType::U64 ? Exact{UINT64_MAX} : highest.as_int();
  if (value >= lowest.as_int() && value <= end) return "";
  return cat("is outside the range from ", print_element(lowest), " to ", print_element(highest));
}

}  // namespace

Tensor fit_array(const Tensor& array, DType wanted, const std::string& what, std::vector<std::string>& notes) {
  if (array.dtype() == wanted) return array;
  // NumPy has no narrow float but f16, so the others come as their codes.
  if (is_float(wanted) && is_narrow(wanted) && array.dtype() == storage_of(wanted)) {
    try {
      return from_storage(array, wanted);
    } catch (const Error& error) {
      fail(what, ": ", error.what());
    }
  }
  const Tensor wide = widen_elements(array), fitted = cast_elements(wide, wanted);
  const Tensor lowest = Tensor::scalar(wanted, wanted == DType::Bool ? 0 : -HUGE_VAL);
  const Tensor highest = Tensor::scalar(wanted, HUGE_VAL);
  const Tensor rounded = is_float(wanted) ? cast_elements(fitted, DType::F64) : Tensor();
  bool exact = true;
  dispatch(wide.dtype(), [&]<class T>(T) {
    for (int64_t k = 0; k < wide.size(); ++k) {
      const auto value = static_cast<Exact>(wide.elements<T>()[k]);
      std::string fault;
      if (!is_float(wanted)) {
        fault = integer_fault(value, lowest, highest);
      } else if (const double near = rounded.elements<double>()[k]; near != value && !std::isnan(value)) {
        exact = false;
        if (overflows(value, near, wanted)) fault = cat("overflows ", wanted);
      }
      if (fault.empty()) continue;
      fail(what, " is ", array.type(), ", but the model takes ", wanted, ": its element [",
           join(point_at(k, array.shape())), "], ", print_element(array, k), ", ", fault);
    }
  });
  const bool rounds =
      !exact || (is_float(array.dtype()) && is_float(wanted) && size_of(wanted) < size_of(array.dtype()));
  if (array.dtype() != storage_of(wanted))
    notes.push_back(cat(what, " is ", array.dtype(), "; ", rounds ? "rounded" : "converted", " it to ", wanted));
  return fitted;
}

}  // namespace ingot::frontend
