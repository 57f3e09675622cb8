// --explain NODE.
#pragma once

#include "driver/inspecting/inquiry.h"

namespace ingot {

/// Without --explain it does nothing.
class Explainer {
 public:
  /// Follows the job through its passes. Throws if the model lacks one of the nodes.
  Explainer(const Arguments& arguments, Job& job);

  /// What happened to each, as text or JSON.
  std::string describe(const Program& program, const Job& job) const;

 private:
  const Arguments& arguments_;
  std::unique_ptr<Inquiry> inquiry_;
  std::vector<std::string> nodes_;
};

}  // namespace ingot
