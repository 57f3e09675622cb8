#include "frontend/tflite/custom_options.h"

#include <flatbuffers/flexbuffers.h>

namespace ingot::frontend::tflite {

CustomOptions::CustomOptions(const OperatorDef& op) {
  if (op.custom_options.empty()) return;
  const std::vector<uint8_t> bytes(op.custom_options.bytes_begin(), op.custom_options.bytes_end());
  std::vector<uint8_t> visited;
  require(flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited) && flexbuffers::GetRoot(bytes).IsMap(),
          "its options are damaged");
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes).AsMap();
  for (size_t k = 0; k < std::min(map.size(), map.Keys().size()); ++k) {
    const flexbuffers::Reference value = map.Values()[k];
    if (value.IsNumeric() || value.IsBool()) numbers_[map.Keys()[k].AsKey()] = value.AsDouble();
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
