// The IR after every pass, and what the passes decided, kept for `--explain` and `ingot report`.
#pragma once

#include "ir/diagram.h"
#include "ir/listing.h"
#include "passes/decisions.h"

namespace ingot {

/// The IR after one pass. A passage that the pass left alone has the address that it had before.
struct Snapshot {
  std::string pass;
  bool is_program = false;
  std::vector<const Passage*> passages;
  std::vector<Decisions::Decision> decisions;
};

/// Of one function. Where several plans were tried for a budget, it holds the last, which is the one that fits.
struct History {
  Diagram as_read;
  std::vector<Snapshot> snapshots;
};

class Recorder {
 public:
  Recorder() = default;
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// Has the pipelines that run with these options recorded.
  void attach(PipelineOptions& options);
  /// The latest first: that of NAME_run, and then with --grad that of NAME_backward.
  const std::vector<History>& histories() const { return histories_; }

 private:
  void record(const std::string& pass, const Graph* graph, const Program* program);
  std::vector<Passage> list(const Graph& graph);

  std::vector<History> histories_;
  std::set<Passage> passages_;
  std::unordered_map<std::string, size_t> numbers_;
  Decisions decisions_;
};

}  // namespace ingot
