// The cases of ONNX's backend test data.
#pragma once

#include "frontend/onnx_data.h"

namespace ingot::conformance {

enum class Kind : uint8_t { Plain, Containers, Strings, Random, Training, Images };

struct Case {
  std::string name;  ///< With its group: `node/test_abs`.
  std::string folder;
  OnnxOutline outline;
  Kind kind = Kind::Plain;

  bool bound = false;   ///< Some input had to become a constant.
  std::string failure;  ///< Empty if it passed. It reads the same on every machine.
  std::string detail;

  std::string model_path() const { return folder + "/model.onnx"; }
  bool passed() const { return failure.empty(); }
};

/// In the order of their names. `data` is the folder `onnx/backend/test/data`.
std::vector<Case> find_cases(const std::string& data);

}  // namespace ingot::conformance
