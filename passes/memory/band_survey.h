// Every loop over bands that would lower a program's use of the arena, with estimates of its memory and time.
#pragma once

#include "passes/memory/band_loop.h"
#include "passes/pipeline.h"

namespace ingot {

struct Candidate {
  int first = 0, last = 0;  ///< Steps.
  size_t sweep = 0;         ///< Of the first kernel.
  int64_t height = 1;
  int64_t bytes = 0;  ///< Of the arena, while it runs.
  double delay = 0;   ///< As a share of the whole program's time.
};

class Survey {
 public:
  Survey(const Program& program, const PipelineOptions& options);

  /// For each step, the arena's use without bands.
  const Ints& use() const { return use_; }
  /// In the order of their first steps.
  const std::vector<Candidate>& candidates() const { return candidates_; }
  const Program& program() const { return program_; }
  std::vector<PlacedLoop> place(const std::vector<Candidate>& candidates) const;

 private:
  class Tally;

  void measure_steps();
  void explore(Candidate candidate);
  double delay(int step, const BandLoop::Member& member) const;
  int result_of(int step) const { return program_.steps[step].kernel.store().buffer; }

  const Program& program_;
  const PipelineOptions& options_;
  const std::vector<std::optional<Interval>> lives_;
  std::vector<std::vector<Sweep>> sweeps_;
  Ints use_, scratch_, older_;  ///< By step. `older_` is what was written before it and is still needed.
  std::vector<double> products_, pixels_;
  int64_t peak_ = 0;
  double total_instructions_ = 1;
  std::vector<Candidate> candidates_;
};

}  // namespace ingot
