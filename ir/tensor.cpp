#include "ir/tensor.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "ir/limits.h"
#include "ir/narrow.h"
#include "runtime-min/casts.h"

namespace ingot {
namespace {

int64_t checked_size(DType dtype, const Ints& shape) {
  const Type type{dtype, to_shape(shape)};
  check_size(type, kMaxDomainRank);
  const int64_t size = max_elements(type.shape);
  require(size <= kMaxFileBytes / size_of(dtype), type, " is past the limit of 16 GiB for one array");
  return size;
}

template <class To>
To convert_element(const Tensor& tensor, int64_t position) {
  if (position < 0 || position >= tensor.size()) fail(tensor.type(), " has no element ", position);
  if (is_narrow(tensor.dtype())) return rt::cast<To>(narrow_element(tensor, position));
  return dispatch(tensor.dtype(), [&]<class T>(T) { return rt::cast<To>(tensor.elements<T>()[position]); });
}

}  // namespace

Tensor::Tensor(DType dtype, Ints shape) : dtype_(dtype), shape_(std::move(shape)), size_(checked_size(dtype, shape_)) {
  Budget::spend(Budget::Bytes, size_ * size_of(dtype));
  storage_ = std::make_shared<std::vector<char>>(std::max<int64_t>(size_ * size_of(dtype), 1));
}

Tensor Tensor::from_bytes(DType dtype, Ints shape, llvm::StringRef bytes) {
  const int64_t needed = checked_size(dtype, shape) * size_of(dtype);
  require(std::ssize(bytes) == needed, Type{dtype, to_shape(shape)}, " needs ", needed, " bytes but has ",
          bytes.size());
  Tensor tensor(dtype, std::move(shape));
  if (dtype == DType::Bool) {
    std::ranges::transform(bytes, tensor.mutable_data(), [](char byte) { return byte != 0; });
  } else {
    std::ranges::copy(bytes, tensor.mutable_data());
  }
  return tensor;
}

Tensor Tensor::scalar(DType dtype, double value) {
  if (is_narrow(dtype)) return narrow_elements(scalar(DType::F64, value), dtype);
  Tensor tensor(dtype, {});
  dispatch(dtype, [&]<class T>(T) { tensor.mutable_elements<T>()[0] = rt::cast<T>(value); });
  return tensor;
}

Tensor Tensor::of_ints(const Ints& values) {
  Tensor tensor(DType::I64, {std::ssize(values)});
  std::ranges::copy(values, tensor.mutable_elements<int64_t>().begin());
  return tensor;
}

const char* Tensor::data() const {
  // The default tensor is in every node and term, so it allocates nothing.
  static constexpr float kZero = 0;
  return storage_ ? storage_->data() : reinterpret_cast<const char*>(&kZero);
}

char* Tensor::mutable_data() {
  if (!storage_) *this = Tensor(dtype_, shape_);
  return storage_->data();
}

double Tensor::as_double(int64_t position) const { return convert_element<double>(*this, position); }
int64_t Tensor::as_int(int64_t position) const { return convert_element<int64_t>(*this, position); }

Ints Tensor::as_ints() const {
  Budget::spend(Budget::Bytes, size_ * size_of(DType::I64));
  Ints values(size_);
  for (int64_t k = 0; k < size_; ++k) values[k] = as_int(k);
  return values;
}

Tensor Tensor::element(int64_t position) const {
  return from_bytes(dtype_, {}, bytes().substr(position * size_of(dtype_), size_of(dtype_)));
}

Tensor Tensor::reshaped(Ints shape) const {
  require(checked_size(dtype_, shape) == size_, "cannot reshape ", type(), " to [", join(shape), "]");
  Tensor tensor = *this;
  tensor.shape_ = std::move(shape);
  return tensor;
}

Tensor Tensor::retyped(DType dtype) const {
  require(size_of(dtype) == size_of(dtype_), "cannot read ", type(), " as ", dtype);
  Tensor tensor = *this;
  tensor.dtype_ = dtype;
  return tensor;
}

bool Tensor::all_finite() const {
  if (format_of(dtype_)) return widen_elements(*this).all_finite();
  return dispatch(dtype_, [&]<class T>(T) {
    return std::ranges::all_of(elements<T>(), [](T x) { return std::isfinite(rt::cast<double>(x)); });
  });
}

bool Tensor::is_uniform() const {
  return size_ > 0 && bytes().drop_front(size_of(dtype_)) == bytes().drop_back(size_of(dtype_));
}

bool Tensor::operator==(const Tensor& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ && (data() == other.data() || bytes() == other.bytes());
}

std::string print_element(const Tensor& tensor, int64_t position) {
  if (is_narrow(tensor.dtype())) return print_element(widen_elements(tensor.element(position)));
  return dispatch(tensor.dtype(), [&]<class T>(T) -> std::string {
    const T value = tensor.elements<T>()[position];
    if constexpr (std::is_same_v<T, bool>) {
      return value ? "true" : "false";
    } else {
      std::array<char, 32> text{};
      return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
    }
  });
}

std::optional<Tensor> parse_element(DType dtype, llvm::StringRef text) {
  if (is_narrow(dtype)) {
    const std::optional<Tensor> wide = parse_element(is_float(dtype) ? DType::F64 : DType::I8, text);
    if (!wide) return std::nullopt;
    const Tensor element = narrow_elements(*wide, dtype);
    return is_float(dtype) || element.as_int() == wide->as_int() ? std::optional(element) : std::nullopt;
  }
  Tensor tensor(dtype, {});
  const bool parsed = dispatch(dtype, [&]<class T>(T) {
    T& value = tensor.mutable_elements<T>()[0];
    if constexpr (std::is_same_v<T, bool>) {
      value = text == "true" || text == "1";
      return value || text == "false" || text == "0";
    } else {
      const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
      return error == std::errc() && end == text.end();
    }
  });
  return parsed ? std::optional(tensor) : std::nullopt;
}

Tensor from_storage(const Tensor& array, DType wanted) {
  if (!is_narrow(wanted) || array.dtype() != storage_of(wanted)) return array;
  if (bit_width(wanted) < 8) {
    const Tensor fitted = narrow_elements(array, wanted == DType::F4E2M1 ? DType::U4 : wanted);
    require(fitted.bytes() == array.bytes(), "an element of the array ", array.type(), " does not fit ", wanted);
  }
  return array.retyped(wanted);
}

}  // namespace ingot
