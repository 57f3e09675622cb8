#include "driver/checking/describe.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/text.h"

namespace ingot {
namespace {

constexpr size_t kMostNodes = 12;

/// The last of them, which are the nearest to the fault.
std::string list_nodes(llvm::ArrayRef<std::string> sources) {
  return cat(sources.size() > kMostNodes ? cat(sources.size() - kMostNodes, " nodes and then ") : "",
             join(sources.take_back(kMostNodes), ", ", quote));
}

/// A node inside an ONNX function is named after the call, a slash and itself.
bool is_part_of(llvm::StringRef source, const NodeOutline& node) {
  return source == node.name || source.starts_with(node.name + "/");
}

const NodeOutline* node_of(const std::string& source, const std::vector<NodeOutline>& outline) {
  const NodeOutline* found = nullptr;
  for (const NodeOutline& node : outline) {
    if (is_part_of(source, node) && (found == nullptr || node.name.size() > found->name.size())) found = &node;
  }
  return found;
}

/// The model's nodes that read a value, other than the one that makes it.
std::set<const NodeOutline*> readers_of(Value value, const NodeOutline& maker, const Graph& graph,
                                        const std::vector<NodeOutline>& outline) {
  std::set<const NodeOutline*> readers;
  for_each_node(graph.body, [&](const Node& node) {
    const auto gives = [&](const Region& region) { return llvm::is_contained(region.results, value); };
    if (node.sources.empty() || (!llvm::is_contained(node.inputs, value) && llvm::none_of(node.regions, gives))) return;
    if (const NodeOutline* reader = node_of(node.sources.back(), outline); reader != &maker) readers.insert(reader);
  });
  return readers;
}

// A node's outputs are told apart by who reads them.
std::vector<std::string> likely_names(const NodeOutline& maker, const std::set<const NodeOutline*>& readers) {
  std::vector<std::string> all = maker.outputs, read;
  std::erase(all, "");
  std::ranges::copy_if(all, std::back_inserter(read), [&](const std::string& name) {
    return llvm::any_of(readers, [&](const NodeOutline* reader) {
      return reader != nullptr && llvm::is_contained(reader->inputs, name);
    });
  });
  return read.empty() ? all : read;
}

// IR text need not say where its nodes came from.
std::string describe_unnamed(Value value, const Graph& graph) {
  size_t count = 0, position = 0;
  for_each_node(graph.body, [&](const Node& node) {
    ++count;
    if (&node == value->node) position = count;
  });
  const Node& node = *value->node;
  return cat("the result of the graph's node ", position, " (",
             node.op == Op::Map ? info(node.scalar).name : name_of(node.op), ")");
}

std::string describe_divergence(const Divergence& first, const Subject& subject,
                                const std::vector<NodeOutline>& outline) {
  std::string text = cat("First tensor that diverges: ", describe_tensor(first.value, subject.evaluated(), outline),
                         "\n  ", *first.value, ": ");
  if (subject.steps.size() > 1) text += cat("at step ", first.step, ", ");
  if (!first.trips.empty()) text += cat("in trip ", join(first.trips, " and inner trip "), ", ");
  text += first.summary + "\n";
  if (first.sources.empty()) return text;
  return cat(text, "  It is computed from tensors that are right, by ", list_nodes(first.sources), "\n");
}

}  // namespace

std::string describe_output(const std::string& name, const Comparison& comparison, bool passes) {
  return cat(comparison.matches ? "ok       "
             : passes           ? "rounding "
                                : "MISMATCH ",
             quote(name), ": ", comparison.summary, '\n');
}

std::string describe_tensor(Value value, const Graph& graph, const std::vector<NodeOutline>& outline) {
  const std::vector<std::string>& sources = value->node->sources;
  const NodeOutline* maker = sources.empty() ? nullptr : node_of(sources.back(), outline);
  const std::string node = maker != nullptr  ? cat("node ", quote(maker->name), " (", maker->op, ")")
                           : sources.empty() ? ""
                                             : "node " + quote(sources.back());
  if (const auto output = llvm::find(graph.body.results, value); output != graph.body.results.end())
    return cat(quote(graph.output_names[output - graph.body.results.begin()]), node.empty() ? "" : ", from ", node);
  if (maker == nullptr) return node.empty() ? describe_unnamed(value, graph) : "the result of " + node;
  const std::set<const NodeOutline*> readers = readers_of(value, *maker, graph, outline);
  const std::string names = join(likely_names(*maker, readers), " or ", quote);
  return readers.empty() ? cat("a value on the way to ", names, ", inside ", node) : cat(names, ", from ", node);
}

std::string describe_verdict(const Verdict& verdict, const Subject& subject,
                             const std::function<std::vector<NodeOutline>()>& outline) {
  if (!verdict.failure.empty()) return cat("MISMATCH: the evaluator has an answer, but ", verdict.failure, "\n");
  std::string text;
  bool all_match = true;
  for (const auto& [name, comparison] : verdict.outputs) {
    text += describe_output(name, comparison, verdict.passes);
    all_match &= comparison.matches;
  }
  if (all_match) return text;
  if (verdict.first) return text + describe_divergence(*verdict.first, subject, outline());
  if (!verdict.passes) return cat(text, "No tensor was found to diverge: ", verdict.not_found, "\n");
  return text +
         "Every tensor is right for its own operands. The outputs differ because the model amplifies rounding.\n";
}

std::string describe_culprit(const Culprit& culprit) {
  if (culprit.pass.empty()) {
    return "No rewrite is responsible: the code is wrong with -O0 too. That leaves the needed passes, the back end, "
           "custom operators, and the C++ compiler with its flags.\n";
  }
  std::string text = cat("Pass responsible: ", culprit.pass, "\n");
  if (const std::optional<Rewrite>& rewrite = culprit.rewrite) {
    text += cat("  Rewrite ", culprit.number, " of ", culprit.count, ": it ", rewrite->what,
                rewrite->sources.empty() ? "" : ", for ", list_nodes(rewrite->sources), "\n");
  }
  return cat(text, "  With --disable-pass ", culprit.pass, ", the code is ",
             culprit.disabling_mends ? "right" : "still wrong", "\n");
}

}  // namespace ingot
