#include "driver/inspecting/story.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "ir/text.h"

namespace ingot {
namespace {

using Passages = std::vector<const Passage*>;

bool are_constants(const Passages& passages) {
  return llvm::all_of(passages, [](const Passage* passage) { return passage->kind == Passage::Kind::Constant; });
}

/// The text, whichever values and buffers it names.
std::string outline_of(const Passages& passages) {
  std::string outline;
  for (const Passage* passage : passages) {
    bool in_name = false;
    for (const char c : passage->text + passage->result) {
      if (in_name && llvm::isDigit(c)) continue;
      in_name = c == (passage->kind == Passage::Kind::Step ? 'b' : '%');
      outline += c;
    }
  }
  return outline;
}

/// The first few nodes that have come to share a passage with the one whose passages these are.
std::string new_company(const Passages& before, const Passages& after) {
  constexpr size_t kMaxNamed = 3;
  std::set<llvm::StringRef> known;
  for (const Passage* passage : before) known.insert(passage->sources.begin(), passage->sources.end());
  std::vector<llvm::StringRef> joined;
  for (const Passage* passage : after) {
    for (const std::string& name : passage->sources) {
      if (known.insert(name).second) joined.emplace_back(name);
    }
  }
  const std::string named = join(llvm::ArrayRef(joined).take_front(kMaxNamed), ", ", quote);
  return joined.size() > kMaxNamed ? cat(named, " and ", joined.size() - kMaxNamed, " more") : named;
}

std::string counted(size_t count, const char* noun) { return cat(count, " ", noun, count == 1 ? "" : "s"); }

std::string describe_reading(const Passages& read) {
  if (read.empty()) return "needs no work: it only passes on a value or a size, or the function does not use it";
  return are_constants(read) ? "is a constant" : "became " + counted(read.size(), "primitive");
}

std::string describe_lowering(const Passages& before, const Passages& after) {
  if (!after.empty()) return "became " + counted(after.size(), "kernel");
  return are_constants(before) ? "needs no kernel, since it is a constant" : "needs no kernel";
}

std::string describe_rewrite(const Passages& before, const Passages& after) {
  if (after.empty()) return "removed it";
  if (before.empty()) return "made work for it";
  if (are_constants(after) && !are_constants(before)) return "computed it, so that it is a constant";
  if (const std::string others = new_company(before, after); !others.empty()) return "joined it with " + others;
  return outline_of(before) == outline_of(after) ? "gave it another operand" : "rewrote it";
}

class Teller {
 public:
  explicit Teller(const std::vector<std::string>& nodes) : stories_(nodes.size()), before_(nodes.size()) {
    for (const auto& [k, name] : llvm::enumerate(nodes)) positions_.emplace(name, k);
  }

  std::vector<Story> tell(const std::vector<Snapshot>& snapshots) {
    for (size_t now = 0; now < snapshots.size(); ++now) {
      std::vector<Passages> after(stories_.size());
      for (const Passage* passage : snapshots[now].passages)
        for_each_named(passage->sources, [&](size_t node) { after[node].push_back(passage); });
      const bool lowers = now > 0 && snapshots[now].is_program != snapshots[now - 1].is_program;
      for (size_t node = 0; node < stories_.size(); ++node) tell_change(node, now, lowers, after[node]);
      tell_decisions(snapshots[now], now);
      before_ = std::move(after);
    }
    return std::move(stories_);
  }

 private:
  void for_each_named(const std::vector<std::string>& names, llvm::function_ref<void(size_t)> visit) const {
    for (const std::string& name : names) {
      if (const auto found = positions_.find(name); found != positions_.end()) visit(found->second);
    }
  }

  void tell_change(size_t node, size_t now, bool lowers, const Passages& after) {
    const Passages& before = before_[node];
    if (now > 0 && before == after) return;
    const std::set<const Passage*> old(before.begin(), before.end());
    Passages made = after;
    std::erase_if(made, [&](const Passage* passage) { return old.contains(passage); });
    if (now > 0 && made.empty() && before.size() == after.size()) return;  // Only their order is new.
    const std::string text = now == 0 ? describe_reading(after)
                             : lowers ? describe_lowering(before, after)
                                      : describe_rewrite(before, after);
    stories_[node].push_back({now, text, false, std::move(made)});
  }

  void tell_decisions(const Snapshot& snapshot, size_t now) {
    std::set<std::pair<size_t, llvm::StringRef>> told;
    for (const Decisions::Decision& decision : snapshot.decisions) {
      for_each_named(decision.nodes, [&](size_t node) {
        if (told.emplace(node, decision.text).second) stories_[node].push_back({now, decision.text, true});
      });
    }
  }

  std::unordered_map<std::string, size_t> positions_;
  std::vector<Story> stories_;
  std::vector<Passages> before_;
};

}  // namespace

std::vector<Story> stories_of(const History& history, const std::vector<std::string>& nodes) {
  return Teller(nodes).tell(history.snapshots);
}

}  // namespace ingot
