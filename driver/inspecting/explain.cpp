#include "driver/inspecting/explain.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "driver/inspecting/story.h"
#include "driver/report.h"
#include "driver/utf8.h"
#include "ir/readable.h"
#include "ir/suggest.h"
#include "ir/text.h"

namespace ingot {
namespace {

namespace json = llvm::json;

/// One node in one function.
struct Account {
  const std::string &node, &op;
  const Inquiry::Function& function;
  Story story;

  const std::string& pass_of(const Event& event) const { return function.history.snapshots[event.snapshot].pass; }

  std::vector<std::pair<size_t, const Kernel*>> kernels() const {
    const std::vector<const Kernel*> all = function.program.kernels();
    std::vector<std::pair<size_t, const Kernel*>> found;
    for (size_t k = 0; k < all.size(); ++k) {
      if (llvm::is_contained(all[k]->sources, node)) found.emplace_back(k, all[k]);
    }
    return found;
  }
};

/// The first line of each thing made, without the names, which the event has given.
std::vector<std::string> excerpt_of(const Event& event) {
  std::vector<std::string> lines;
  for (const Passage* passage : event.made) {
    llvm::StringRef line = llvm::StringRef(passage->text).split('\n').first.ltrim();
    line = line.substr(0, line.rfind(" from \""));
    lines.push_back(passage->result.empty() ? line.str() : cat(line, " -> ", passage->result));
  }
  return lines;
}

std::string event_as_text(const Account& account, const Event& event, bool names_pass) {
  constexpr size_t kMaxLines = 4;
  constexpr const char* kRow = "  {0,-24} {1}\n";
  const std::string &pass = account.pass_of(event), summary = event.is_decision ? "" : summary_of(pass);
  const std::string purpose = summary.empty() ? "" : cat(". The pass ", llvm::toLower(summary[0]), summary.substr(1));
  std::string text = llvm::formatv(kRow, names_pass ? pass : "", event.text + purpose);
  const std::vector<std::string> lines = excerpt_of(event);
  for (const std::string& line : llvm::ArrayRef(lines).take_front(kMaxLines))
    text += llvm::formatv(kRow, "", "| " + line);
  if (lines.size() > kMaxLines) text += llvm::formatv(kRow, "", cat("| and ", lines.size() - kMaxLines, " more"));
  return text;
}

std::string account_as_text(const Account& account) {
  const std::string& function = account.function.name;
  std::string text = cat(quote(account.node), " (", llvm::StringRef(quote(account.op)).drop_front().drop_back(), ")",
                         function == "run" ? "" : cat(", in the ", function, " function"), "\n");
  size_t last = SIZE_MAX;
  for (const Event& event : account.story)
    text += event_as_text(account, event, std::exchange(last, event.snapshot) != event.snapshot);
  const auto kernels = account.kernels();
  for (const auto& [k, kernel] : kernels) {
    text += cat("  It ends in kernel ", k, ": ", label_of(*kernel),
                is_in_place(account.function.program, *kernel) ? ", in place" : "", "\n");
  }
  return kernels.empty() ? text + "  It ends in no kernel.\n" : text;
}

json::Value account_as_json(const Account& account) {
  json::Array events, kernels;
  for (const Event& event : account.story)
    events.push_back(json::Object{{"pass", account.pass_of(event)}, {"text", event.text}, {"ir", excerpt_of(event)}});
  for (const auto& [k, kernel] : account.kernels()) kernels.push_back(k);
  return json::Object{{"node", to_utf8(account.node)},
                      {"operator", to_utf8(account.op)},
                      {"function", account.function.name},
                      {"events", std::move(events)},
                      {"kernels", std::move(kernels)}};
}

std::string describe_skipped(const Arguments& arguments) {
  if (!arguments.optimize) return "With -O0, nothing is fused or rewritten in place.\n";
  return arguments.disabled.empty() ? "" : cat("--disable-pass has turned off ", join(arguments.disabled), ".\n");
}

}  // namespace

Explainer::Explainer(const Arguments& arguments, Job& job) : arguments_(arguments) {
  if (arguments.explained.empty()) return;
  inquiry_ = std::make_unique<Inquiry>(arguments, job);
  add_sources(nodes_, arguments.explained);
  for (const std::string& name : nodes_) {
    if (inquiry_->nodes().contains(name)) continue;
    const std::string suggestion = did_you_mean(name, llvm::make_first_range(inquiry_->nodes()));
    fail("--explain: there is no node '", name, "'",
         suggestion.empty() ? "; `ingot inspect` names the nodes of each kernel" : suggestion);
  }
}

std::string Explainer::describe(const Program& program, const Job& job) const {
  if (!inquiry_) return "";
  const std::vector<Inquiry::Function> functions = inquiry_->functions(program, job);
  std::vector<Account> accounts;
  for (const Inquiry::Function& function : functions) {
    const std::vector<Story> stories = stories_of(function.history, nodes_);
    for (const auto& [node, story] : llvm::zip(nodes_, stories))
      accounts.push_back({node, inquiry_->nodes().find(node)->second, function, story});
  }
  if (!arguments_.json) return readable(join(accounts, "\n", account_as_text)) + describe_skipped(arguments_);
  return print_json(json::Object{{"explanations", json::Array(llvm::map_range(accounts, account_as_json))}});
}

}  // namespace ingot
