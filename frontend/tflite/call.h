// One use of an operator, as its function sees it.
#pragma once

#include "frontend/ops/array.h"
#include "frontend/tflite/importer.h"
#include "tflite_generated.h"

namespace ingot::frontend::tflite {

/// What an operator gives.
struct Results {
  // NOLINTBEGIN(google-explicit-constructor): operators return any of these.
  Results(Data all = {}) : data(std::move(all)) {}
  Results(const Array& array) : data{array.value()} {}
  Results(const Arrays& arrays) {
    for (const Array& array : arrays) data.emplace_back(array.value());
  }
  // NOLINTEND(google-explicit-constructor)

  Data data;
  Value goes_on = nullptr;  ///< If set, the operators after this one run only where it is true.
};

class Call {
 public:
  Call(Importer& all, Frame& frame, const OperatorDef& def) : importer(all), op(def), frame_(frame) {}

  Importer& importer;
  const OperatorDef& op;

  /// Where the file has none of this kind, each has its default.
  template <class Options>
  const Options& options() const {
    const bool given = op.entry->options_type() == flat::OptionsTraits<Options>::enum_value && op.entry->options();
    return *static_cast<const Options*>(given ? op.entry->options() : empty_table());
  }

  size_t count() const { return op.inputs.size(); }
  bool has(size_t k) const { return k < count() && op.inputs[k] >= 0; }
  const TensorDef& input(size_t k) const;
  const TensorDef& output(size_t k = 0) const;
  const TensorDef& intermediate(size_t k) const;

  Datum datum(size_t k) const;
  Data data(size_t first = 0) const;
  /// As it is stored.
  Array operator[](size_t k) const { return {importer.builder, tensor_in(datum(k))}; }
  Arrays arrays() const;
  /// The numbers that an input stands for, as f32 if they are quantized or narrow.
  Array real(size_t k) const { return real(k, (*this)[k]); }
  /// Of other codes at the same scales.
  Array real(size_t k, const Array& codes) const;
  /// The weights of a layer that works in floats. Old converters called their signed bytes uint8.
  Array weight_codes(size_t k) const { return input(k).dtype == DType::U8 ? (*this)[k].cast(DType::I8) : (*this)[k]; }
  /// The scales of a matrix whose zero points are 0, as a column.
  Array row_scales(size_t k) const;
  /// Changes an input that is a variable tensor.
  void update(size_t k, const Array& value) const;

  // These throw NeedsConstant if the input is data.

  Tensor constant(size_t k) const;
  Ints ints(size_t k) const;
  /// Of an input with one element.
  int64_t integer(size_t k) const;
  /// They may depend on run-time sizes.
  Shape sizes(size_t k) const;

  /// One element, clamped to `range`. If it is data, it becomes a symbol.
  IndexExpr index(size_t k, int64_t position, Interval range) const;

  /// Whether the first input is quantized, so that the operator works in fixed point.
  bool is_quantized() const { return input(0).is_quantized() && size_of(input(0).dtype) <= 2; }
  /// A constant in the operator's graph.
  Array array(const Tensor& tensor) const { return {importer.builder, importer.builder.constant(tensor)}; }
  Builder& builder() const { return importer.builder; }
  Frame& frame() const { return frame_; }

  /// What this operator alone keeps between calls, under the name `part`.
  Array kept(const char* part, const Type& type, int64_t start = 0) const;
  void keep(const char* part, const Array& value) const;

 private:
  static const void* empty_table();
  std::string state_name(const char* part) const;

  Frame& frame_;
};

}  // namespace ingot::frontend::tflite
