// A dense row-major array that is known at compile time.
#pragma once

#include <memory>
#include <span>

#include "ir/type.h"

namespace ingot {

/// Copies share their elements, so write only to a tensor that you have just made.
class Tensor {
 public:
  /// A float zero of rank 0.
  Tensor() = default;
  /// All zeros.
  Tensor(DType dtype, Ints shape);
  /// Throws unless `bytes` holds exactly the elements, little-endian.
  static Tensor from_bytes(DType dtype, Ints shape, llvm::StringRef bytes);
  /// Rank 0. The value is converted as `cast` does, so an infinity gives an integer type's limit.
  static Tensor scalar(DType dtype, double value);
  /// Rank 1, of i64.
  static Tensor of_ints(const Ints& values);

  DType dtype() const { return dtype_; }
  const Ints& shape() const { return shape_; }
  Type type() const { return {dtype_, to_shape(shape_)}; }
  int64_t size() const { return size_; }

  llvm::StringRef bytes() const { return {data(), static_cast<size_t>(size_ * size_of(dtype_))}; }
  const char* data() const;
  char* mutable_data();
  template <class T>
  std::span<const T> elements() const {
    return {reinterpret_cast<const T*>(data()), static_cast<size_t>(size_)};
  }
  template <class T>
  std::span<T> mutable_elements() {
    return {reinterpret_cast<T*>(mutable_data()), static_cast<size_t>(size_)};
  }

  double as_double(int64_t position = 0) const;
  int64_t as_int(int64_t position = 0) const;
  Ints as_ints() const;
  /// One element as a tensor of rank 0.
  Tensor element(int64_t position) const;
  Tensor reshaped(Ints shape) const;
  /// The same bytes, as a type of the same size.
  Tensor retyped(DType dtype) const;
  bool all_finite() const;
  /// Whether there are elements, all with the same bits.
  bool is_uniform() const;

  /// Compares bits.
  bool operator==(const Tensor& other) const;

 private:
  DType dtype_ = DType::F32;
  Ints shape_;
  int64_t size_ = 1;
  std::shared_ptr<std::vector<char>> storage_;
};

/// The shortest text that reads back as the same element.
std::string print_element(const Tensor& tensor, int64_t position = 0);
/// A tensor of rank 0, or nothing if the text is no value of that type.
std::optional<Tensor> parse_element(DType dtype, llvm::StringRef text);

/// The array as `wanted`, if that is a narrow type and the array holds its storage, as it must in NumPy. Otherwise the
/// array as it is. Throws for an element that does not fit.
Tensor from_storage(const Tensor& array, DType wanted);

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

}  // namespace ingot
