#include "frontend/custom/use.h"

#include <llvm/ADT/Sequence.h>

#include "ir/text.h"

namespace ingot::frontend::custom {

Setting number(int64_t value) { return Tensor::of_ints({value}).reshaped({}); }

Setting real_number(double value) { return Tensor::scalar(DType::F64, value); }

Setting reals(const std::vector<double>& values) {
  Tensor tensor(DType::F64, {std::ssize(values)});
  std::ranges::copy(values, tensor.mutable_elements<double>().begin());
  return tensor;
}

std::string print_setting(const Setting& setting) {
  const auto* tensor = std::get_if<Tensor>(&setting);
  if (tensor == nullptr) return quote(std::get<std::string>(setting));
  const std::string items = join(llvm::seq(tensor->size()), ", ", [&](int64_t k) { return print_element(*tensor, k); });
  return tensor->shape().empty() ? items : cat("[", items, "]");
}

std::vector<Type> types_of(const Values& values) {
  std::vector<Type> types;
  for (const Value value : values) types.push_back(*value);
  return types;
}

}  // namespace ingot::frontend::custom
