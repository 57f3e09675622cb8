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

/// Empty unless the file's shapes hold: `--shape` may have changed those of the inputs.
std::vector<Type> stated_results(const FunctionDef& function, const Scope& scope) {
  for (const std::string& name : function.inputs) {
    if (scope.variables.at(name)->shape != scope.stated_shape(name)) return {};
  }
  std::vector<Type> types;
  for (const std::string& name : function.outputs) {
    types.push_back({DType::F32, scope.stated_shape(name)});
    if (types.back().shape.empty()) return {};  // A file need not state it.
  }
  return types;
}

}  // namespace

Arrays apply_custom(const FunctionDef& function, Scope& scope, const std::function<Arrays(Call&)>& built_in,
                    custom::Library& library) {
  custom::Use use{.op = function.type, .outputs = function.outputs.size()};
  for (const std::string& name : function.inputs)
    use.inputs.push_back(Array(scope.builder, scope.variables.at(name)).cast(DType::F32).value());
  if (!built_in) use.results = stated_results(function, scope);
  for (const auto& [name, attribute] : function.attributes) use.attributes[name] = setting_of(attribute);
  const auto own = [&](custom::Use& seen) {
    Call call(function, scope);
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
