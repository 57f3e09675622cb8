#include "frontend/tflite/call.h"

#include <llvm/ADT/StringExtras.h>

#include "frontend/ops/quantize.h"
#include "frontend/ops/tables.h"

namespace ingot::frontend::tflite {

const void* Call::empty_table() {
  static const flatbuffers::DetachedBuffer buffer = [] {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(flatbuffers::Offset<flatbuffers::Table>(builder.EndTable(builder.StartTable())));
    return builder.Release();
  }();
  return flatbuffers::GetRoot<flatbuffers::Table>(buffer.data());
}

const TensorDef& Call::input(size_t k) const {
  require(has(k), "input ", k, " is missing");
  return frame_.subgraph.tensors[op.inputs[k]];
}

const TensorDef& Call::output(size_t k) const {
  require(k < op.outputs.size(), "output ", k, " is missing");
  const TensorDef& tensor = frame_.subgraph.tensors[op.outputs[k]];
  require(tensor.fault.empty(), tensor.fault);
  return tensor;
}

const TensorDef& Call::intermediate(size_t k) const {
  require(k < op.intermediates.size(), "intermediate tensor ", k, " is missing");
  return frame_.subgraph.tensors[op.intermediates[k]];
}

Datum Call::datum(size_t k) const {
  require(has(k), "input ", k, " is missing");
  return importer.read(frame_, op.inputs[k]);
}

Data Call::data(size_t first) const {
  Data all;
  for (size_t k = first; k < count(); ++k) all.push_back(datum(k));
  return all;
}

Arrays Call::arrays() const {
  Arrays all = {(*this)[0]};
  for (size_t k = 1; k < count(); ++k) all.push_back((*this)[k]);
  return all;
}

Array Call::real(size_t k, const Array& codes) const {
  const TensorDef& tensor = input(k);
  if (!tensor.is_quantized()) return widen(codes);
  std::vector<double> scales;
  for (size_t channel = 0; channel < tensor.scales.size(); ++channel)
    scales.push_back(tensor.quantization(channel).scale);
  const auto spread = [&](const Array& numbers) {
    return scales.size() == 1 ? numbers.reshape({}) : numbers.along(tensor.scaled_axis, codes.rank());
  };
  const Array zero_point = spread(integer_table(codes, tensor.zero_points, DType::I32));
  return Quantized{codes, spread(array(tensor_of(DType::F32, scales))), zero_point}.real();
}

Array Call::row_scales(size_t k) const {
  const TensorDef& tensor = input(k);
  require(tensor.scaled_axis == 0 && std::ranges::count(tensor.zero_points, 0) == std::ssize(tensor.zero_points),
          "tensor '", tensor.name, "' must have the zero point 0, and one scale or one for each row");
  return real(k, array(Tensor::scalar(DType::I32, 1)).broadcast({std::ssize(tensor.scales), 1}));
}

void Call::update(size_t k, const Array& value) const {
  require(input(k).is_variable, "tensor '", input(k).name, "' holds state, but is not marked as a variable");
  importer.write(frame_, op.inputs[k], value.value());
}

Tensor Call::constant(size_t k) const {
  const Value value = (*this)[k].value();
  if (const std::optional<Tensor> tensor = importer.integers.constant(value)) return *tensor;
  importer.needs_constant(cat("tensor '", input(k).name, "' must be known at compile time"), value);
}

Ints Call::ints(size_t k) const {
  const Tensor tensor = constant(k);
  require(is_integer(tensor.dtype()), "tensor '", input(k).name, "' is ", tensor.type(), ", but must hold integers");
  const Ints all = tensor.as_ints();
  for (const int64_t number : all) {
    require(number >= -kMaxElements && number <= kMaxElements, "tensor '", input(k).name, "' holds ", number,
            ", past the limit of 2^40 for a size");
  }
  return all;
}

int64_t Call::integer(size_t k) const {
  const Ints all = ints(k);
  require(all.size() == 1, "tensor '", input(k).name, "' has ", all.size(), " elements, but must have one");
  return all[0];
}

Shape Call::sizes(size_t k) const {
  const std::optional<Shape> known = importer.integers.known((*this)[k].value());
  return known ? *known : to_shape(ints(k));
}

IndexExpr Call::index(size_t k, int64_t position, Interval range) const {
  const Array x = (*this)[k];
  require(is_integer(x.dtype()) && position < max_elements(x.shape()), "tensor '", input(k).name, "' is ", *x.value(),
          ", but must hold at least ", position + 1, " integers");
  return importer.integers.clamped(x.value(), position, range);
}

Array Call::kept(const char* part, const Type& type, int64_t start) const {
  importer.variables.declare(state_name(part), type, start);
  return {builder(), importer.variables.read(state_name(part))};
}

void Call::keep(const char* part, const Array& value) const {
  importer.variables.write(state_name(part), value.value());
}

std::string Call::state_name(const char* part) const {
  return cat(llvm::convertToSnakeFromCamelCase(op.type), "_", frame_.index, "_", &op - frame_.subgraph.operators.data(),
             "_", part);
}

}  // namespace ingot::frontend::tflite
