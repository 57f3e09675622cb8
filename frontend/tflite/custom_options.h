// The options of a custom operator, which are a FlexBuffers map.
#pragma once

#include "frontend/tflite/model_def.h"
#include "ir/operator_text.h"

namespace ingot::frontend::tflite {

/// Nothing if they are no such map.
std::optional<Settings> named_options(const OperatorDef& op);

class CustomOptions {
 public:
  explicit CustomOptions(const OperatorDef& op);

  /// Throws if it is missing and has no default.
  double number(const std::string& name, std::optional<double> otherwise = {}) const;
  /// Also throws if it is out of range.
  int64_t integer(const std::string& name, Interval range, std::optional<double> otherwise = {}) const;

 private:
  std::map<std::string, double> numbers_;
};

}  // namespace ingot::frontend::tflite
