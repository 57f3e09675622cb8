#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <array>

#include "ir/diagram.h"
#include "ir/readable.h"
#include "ir/text.h"

namespace ingot {
namespace {

// Graphviz refuses a string of over 16 KiB.
constexpr size_t kMaxNames = 8, kMaxLine = 200;

// In a label, Graphviz gives a meaning to backslashes and to HTML's entities.
std::string escaped(llvm::StringRef line) {
  std::string text;
  for (const char c : readable(line.take_front(kMaxLine))) {
    if (c == '"' || c == '\\') text += '\\';
    text += c == '&' ? "&amp;" : std::string(1, c);
  }
  return line.size() > kMaxLine ? text + "..." : text;
}

std::string label_of(const Diagram::Box& box) {
  std::vector<std::string> lines = {box.title};
  if (!box.type.empty()) lines.push_back(box.type);
  for (const std::string& name : llvm::ArrayRef(box.names).take_front(kMaxNames)) lines.push_back(quote(name));
  if (box.names.size() > kMaxNames) lines.push_back(cat("and ", box.names.size() - kMaxNames, " more"));
  return join(lines, "\\n", escaped);
}

}  // namespace

std::string print_clusters(const std::map<int, std::vector<int>>& groups) {
  return join(groups, "", [](const auto& group) {
    return cat("  subgraph cluster_", group.first, " { b", join(group.second, "; b"), " }\n");
  });
}

std::string print_dot(const Diagram& diagram) {
  constexpr std::array kStyles = {", style=rounded", ", style=rounded", ", color=gray, fontcolor=gray40", "", ""};
  std::string text = "digraph ingot {\n  node [shape=box, fontname=Helvetica, fontsize=10];\n";
  std::map<int, std::vector<int>> groups;
  for (const auto& [k, box] : llvm::enumerate(diagram.boxes)) {
    text += cat("  b", k, " [label=\"", label_of(box), "\"", kStyles[static_cast<size_t>(box.role)], "];\n");
    if (box.group >= 0) groups[box.group].push_back(static_cast<int>(k));
  }
  for (const auto& [from, to] : diagram.arrows) text += cat("  b", from, " -> b", to, ";\n");
  return cat(text, print_clusters(groups), "}\n");
}

}  // namespace ingot
