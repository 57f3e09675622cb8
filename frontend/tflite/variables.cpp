#include "frontend/tflite/variables.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include "ir/evaluate.h"

namespace ingot::frontend::tflite {

void Variables::declare(const std::string& name, const Type& type, int64_t fill) {
  require(is_static(type.shape), "variable '", name, "' is ", type, ", but must have a fixed size");
  uses_.declared.insert({name, {type, Tensor::scalar(type.dtype, static_cast<double>(fill))}});
}

Variables::Current& Variables::current(const std::string& name) {
  if (states_.contains(name)) return states_.at(name);
  const VariableUses::Declared& declared = uses_.declared.at(name);
  const Value value = graph_.add_state(name, declared.type, declared.start);
  return states_[name] = {value, graph_.states.back().input, graph_.states.back().output};
}

Value Variables::read(const std::string& name) {
  const VariableUses::Declared& declared = uses_.declared.at(name);
  const bool fixed = initializing_ || (uses_.complete && !declared.written);
  return fixed ? builder_.broadcast(builder_.constant(declared.start), declared.type.shape) : current(name).value;
}

void Variables::write(const std::string& name, Value value) {
  VariableUses::Declared& declared = uses_.declared.at(name);
  require(declared.type.dtype == value->dtype && element_count(declared.type.shape) == element_count(value->shape),
          "variable '", name, "' is ", declared.type, ", and cannot become ", *value);
  value = builder_.reshape(value, declared.type.shape);
  if (initializing_) {
    const std::optional<Tensor> start = Constants().value_of(value);
    if (!start) fail("the first value of variable '", name, "' is not a constant");
    declared.start = start->is_uniform() ? start->element(0) : *start;
    return;
  }
  declared.written = true;
  for (const OperatorDef* owner : owners_) uses_.written_within[owner].insert(name);
  current(name).value = value;
}

Values Variables::read(const Names& names) {
  Values values;
  for (const std::string& name : names) values.push_back(read(name));
  return values;
}

void Variables::write(const Names& names, const Values& values) {
  for (const auto& [name, value] : llvm::zip(names, llvm::ArrayRef(values).take_back(names.size()))) write(name, value);
}

void Variables::initialize(const std::function<void()>& build) {
  const bool before = std::exchange(initializing_, true);
  build();
  initializing_ = before;
}

void Variables::within(const OperatorDef& owner, const std::function<void(const Names&)>& build) {
  owners_.push_back(&owner);
  build(Names(uses_.written_within[&owner]));
  owners_.pop_back();
}

void Variables::without_effect(const std::function<void()>& build) {
  const std::map<std::string, Current> before = states_;
  build();
  for (auto& [name, state] : states_)
    state.value = before.contains(name) ? before.at(name).value : graph_.input(state.input);
}

void Variables::finish() {
  for (const auto& [name, state] : states_) graph_.set_output(state.output, state.value);
}

}  // namespace ingot::frontend::tflite
