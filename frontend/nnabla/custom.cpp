#include "frontend/nnabla/custom.h"

namespace ingot::frontend::nnabla {
namespace {

// A list of one number cannot be told from that number.
Setting setting_of(const Attribute& attribute) {
  const Reals& numbers = attribute.numbers;
  if (!attribute.text.empty()) return attribute.text;
  const Tensor list =
      attribute.is_real ? std::get<Tensor>(custom::reals(numbers)) : Tensor::of_ints({numbers.begin(), numbers.end()});
  return numbers.size() == 1 ? list.reshaped({}) : list;
}

}  // namespace

Arrays apply_custom(const FunctionDef& function, Scope& scope, const std::function<Arrays(Call&)>& built_in,
                    custom::Library& library) {
  Call call(function, scope);
  custom::Use use{.op = function.type, .outputs = function.outputs.size()};
  for (int k = 0; k < call.input_count(); ++k) use.inputs.push_back(scope.variables.at(function.inputs[k]));
  for (const auto& [name, attribute] : function.attributes) use.attributes[name] = setting_of(attribute);
  const auto own = [&](custom::Use& seen) {
    Values made;
    for (const Array& result : built_in(call)) made.push_back(result.value());
    made.resize(std::min(made.size(), seen.outputs));
    for (const auto& [name, attribute] : call.defaults()) seen.offer_default(name, setting_of(attribute));
    return made;
  };
  Arrays results;
  for (const Value made : library.apply(scope.builder, use, built_in ? custom::BuiltIn(own) : nullptr))
    results.emplace_back(scope.builder, made);
  return results;
}

}  // namespace ingot::frontend::nnabla
