#include "driver/inspecting/inquiry.h"

#include <algorithm>

#include "codegen/gradients.h"
#include "frontend/outline.h"

namespace ingot {
namespace {

// Counts values as the printer of IR text does.
void name_by_position(Region& region, size_t& values) {
  values += region.arguments.size();
  for (const auto& node : region.nodes) {
    if (node->op != Op::Const) node->sources = {cat("%", values)};
    values += node->results.size();
    for (Region& inner : node->regions) name_by_position(inner, values);
  }
}

}  // namespace

Inquiry::Inquiry(const Arguments& arguments, Job& job) {
  require(arguments.target.paths.empty(), "a report or an explanation is of one target, and --target names ",
          arguments.target.name);
  job.inquiry = this;
  for (const NodeOutline& node : read_outline(arguments.model, arguments.read)) nodes_.insert({node.name, node.op});
  Region& body = job.model.graph.body;
  const bool is_ir_text = nodes_.empty();
  bool named = !is_ir_text;
  for_each_node(body, [&](const Node& node) { named |= node.op != Op::Const && !node.sources.empty(); });
  if (size_t values = 0; !named) name_by_position(body, values);
  for_each_node(body, [&](const Node& node) {
    if (node.op == Op::Const && !is_ir_text) return;  // A weight has a name too.
    for (const std::string& name : node.sources) nodes_.insert({name, keyword_of(node)});
  });
}

std::vector<Inquiry::Function> Inquiry::functions(const Program& program, const Job& job) const {
  const std::vector<History>& histories = recorder_.histories();
  std::vector<Function> all = {{"run", program, histories.at(0)}};
  if (job.gradients) all.push_back({"backward", job.gradients->backward, histories.at(1), program.steps.size()});
  return all;
}

const std::string* Inquiry::source_of(size_t step) const {
  const auto found = emitted_.names.find(step);
  return found == emitted_.names.end() ? nullptr : &emitted_.sources.at(found->second);
}

std::string summary_of(const std::string& pass) {
  static const std::vector<PassInfo> passes = optional_passes();
  const auto found = std::ranges::find(passes, pass, &PassInfo::name);
  return found == passes.end() ? "" : found->summary;
}

}  // namespace ingot
