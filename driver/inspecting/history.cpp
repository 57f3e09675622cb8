#include "driver/inspecting/history.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <functional>

#include "passes/watchers.h"

namespace ingot {
namespace {

/// What a value is likely to be known by in the next pass too.
std::string identity_of(Value value) {
  constexpr size_t kTellingBytes = 64;
  const Node* node = value->node;
  if (node == nullptr) return "";
  if (node->op == Op::Const) return cat(*value, node->tensor.bytes().take_front(kTellingBytes));
  return cat(keyword_of(*node), *value, node->sources.empty() ? "" : node->sources.back());
}

void forget_failed_plan(std::vector<Snapshot>& snapshots) {
  if (snapshots.empty() || snapshots.back().pass != "plan-arena") return;
  snapshots.erase(std::ranges::find(snapshots, true, &Snapshot::is_program) + 1, snapshots.end());
}

}  // namespace

void Recorder::attach(PipelineOptions& options) {
  options.decisions = &decisions_;
  add_watcher(options, std::bind_front(&Recorder::record, this));
}

// Numbered by position, every value after a removed one would seem to have changed.
std::vector<Passage> Recorder::list(const Graph& graph) {
  std::unordered_map<std::string, int> seen;
  return list_graph(graph, [&](Value value) {
    const std::string identity = identity_of(value);
    return numbers_.try_emplace(cat(seen[identity]++, ":", identity), numbers_.size()).first->second;
  });
}

void Recorder::record(const std::string& pass, const Graph* graph, const Program* program) {
  if (pass == "read") {
    histories_.insert(histories_.begin(), {diagram_of(*graph)});
    numbers_.clear();
  }
  std::vector<Snapshot>& snapshots = histories_.front().snapshots;
  forget_failed_plan(snapshots);
  Snapshot now{pass, program != nullptr, {}, std::exchange(decisions_.made, {})};
  std::vector<Passage> listed = program != nullptr ? list_program(*program) : list(*graph);
  if (!snapshots.empty() && llvm::equal(listed, llvm::make_pointee_range(snapshots.back().passages))) {
    now.passages = snapshots.back().passages;  // Most passes find nothing to do.
  } else {
    for (Passage& passage : listed) now.passages.push_back(&*passages_.insert(std::move(passage)).first);
  }
  snapshots.push_back(std::move(now));
}

}  // namespace ingot
