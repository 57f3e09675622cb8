// The gradient of each value, gathered from its readers.
#pragma once

#include "frontend/grad/rules.h"

namespace ingot::frontend {

class Adjoints {
 public:
  void add(Value value, const Share& share) { shares_[value].push_back(share); }
  bool has(Value value) const { return shares_.contains(value); }
  /// The sum of the shares so far, or zeros. `copy` is the value in the graph being built.
  Array total(Value value, const Array& copy) const;

 private:
  std::unordered_map<Value, std::vector<Share>> shares_;
};

}  // namespace ingot::frontend
