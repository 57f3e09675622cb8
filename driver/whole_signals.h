// Runs a step function of --stream on whole signals, as the offline model would be run.
#pragma once

#include "driver/harness.h"
#include "frontend/read_model.h"

namespace ingot {

class WholeSignals {
 public:
  /// The model was read with `whole_signals`.
  explicit WholeSignals(const Model& model);

  /// The signals in hops, then as much silence as the delay needs.
  const Steps& steps() const { return steps_; }
  /// The outputs joined along their axes, without the delay. One that has no such axis is as the signals end.
  std::vector<NamedTensor> join(const std::vector<std::vector<NamedTensor>>& outputs) const;
  /// An output or its answer, without the end where the offline model pads.
  Tensor settled_part(const std::string& output, const Tensor& whole) const;
  /// For the user: what differs from an offline run.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  PortStreams streams_;
  std::map<std::string, Reach> reach_;
  Steps steps_;
  int64_t signal_steps_ = 1;  ///< Before the silence.
  std::vector<std::string> notes_;
};

}  // namespace ingot
