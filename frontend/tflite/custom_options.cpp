#include "frontend/tflite/custom_options.h"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>

#include "frontend/custom/use.h"

namespace ingot::frontend::tflite {
namespace {

bool is_number(flexbuffers::Reference value) { return value.IsNumeric() || value.IsBool(); }

template <class Vector>
std::optional<Setting> list_of(const Vector& vector) {
  std::vector<double> reals;
  Ints integers;
  for (size_t k = 0; k < vector.size(); ++k) {
    if (!is_number(vector[k])) return {};
    reals.push_back(vector[k].AsDouble());
    if (!vector[k].IsFloat()) integers.push_back(vector[k].AsInt64());
  }
  return integers.size() == reals.size() ? Tensor::of_ints(integers) : custom::reals(reals);
}

std::optional<Setting> setting_of(flexbuffers::Reference value) {
  if (is_number(value))
    return value.IsFloat() ? custom::real_number(value.AsDouble()) : custom::number(value.AsInt64());
  if (value.IsString()) return value.AsString().str();
  if (value.IsTypedVector()) return list_of(value.AsTypedVector());
  if (value.IsFixedTypedVector()) return list_of(value.AsFixedTypedVector());
  return value.IsUntypedVector() ? list_of(value.AsVector()) : std::nullopt;
}

}  // namespace

std::optional<Settings> named_options(const OperatorDef& op) {
  Settings settings;
  if (op.custom_options.empty()) return settings;
  const size_t size = op.custom_options.size();
  std::vector<uint8_t> bytes(size + 1), visited;  // The verifier lets a key run to the end, so a zero follows.
  std::ranges::copy(op.custom_options.bytes(), bytes.begin());
  if (!flexbuffers::VerifyBuffer(bytes.data(), size, &visited)) return {};
  const flexbuffers::Reference root = flexbuffers::GetRoot(bytes.data(), size);
  if (!root.IsMap()) return {};
  const flexbuffers::Map map = root.AsMap();
  for (size_t k = 0; k < std::min(map.size(), map.Keys().size()); ++k)
    settings[map.Keys()[k].AsKey()] = setting_of(map.Values()[k]).value_or("(unreadable)");
  return settings;
}

CustomOptions::CustomOptions(const OperatorDef& op) {
  const std::optional<Settings> settings = named_options(op);
  if (!settings) fail("its options are damaged");
  for (const auto& [name, setting] : *settings) {
    const auto* value = std::get_if<Tensor>(&setting);
    if (value != nullptr && value->shape().empty()) numbers_[name] = value->as_double();
  }
}

double CustomOptions::number(const std::string& name, std::optional<double> otherwise) const {
  if (numbers_.contains(name)) return numbers_.at(name);
  if (!otherwise) fail("its option '", name, "' is missing");
  return *otherwise;
}

int64_t CustomOptions::integer(const std::string& name, Interval range, std::optional<double> otherwise) const {
  const double value = number(name, otherwise);
  require(value >= static_cast<double>(range.lo) && value <= static_cast<double>(range.hi), "its option '", name,
          "' must be from ", range.lo, " to ", range.hi);
  return static_cast<int64_t>(value);
}

}  // namespace ingot::frontend::tflite
