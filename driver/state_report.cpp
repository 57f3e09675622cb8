#include "driver/state_report.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "driver/utf8.h"
#include "ir/readable.h"
#include "ir/text.h"
#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

namespace json = llvm::json;
using Form = State::Form;

std::unordered_set<Value> computed_from(const Graph& graph, Value input) {
  std::unordered_set<Value> reached = {input};
  for (const auto& node : graph.body.nodes) {
    if (llvm::none_of(values_read(*node), [&](Value value) { return reached.contains(value); })) continue;
    for (const Value result : node->result_values()) reached.insert(result);
  }
  return reached;
}

bool extends(const Type& before, const Type& after) {
  if (before.dtype != after.dtype || before.rank() != after.rank()) return false;
  int changed = 0;
  for (const auto& [from, to] : llvm::zip(before.shape, after.shape))
    changed += from == to ? 0 : at_most(from, to) ? 1 : 2;
  return changed == 1;
}

bool is_named(const char* pattern, llvm::StringRef name) {
  return llvm::Regex(pattern, llvm::Regex::IgnoreCase).match(name);
}

// Of any two sizes, one extends the other, so a cache must be called one. The first input is usually the signal, and
// often has the shape of the first output.
bool is_plausible(const Graph& graph, const std::string& input, const std::string& output) {
  const Value before = graph.input(input), after = graph.output(output);
  if (Type(*before) != *after) return extends(*before, *after) && is_named("past|cache|key|value", input);
  return input != graph.input_names[0] || is_named("state|cache|hidden|hist|mem|buf|^[hc]($|[^a-z])", input);
}

const char* update_of(const StateBuffers& state) {
  if (!state.copied_because.empty()) return "copied";
  return state.form == Form::Ring ? "ring" : state.form == Form::Cache ? "cache" : "in place";
}

/// The parts of each of the model's states, without the counters that the compiler has added.
auto parts_by_origin(const Program& program) {
  llvm::MapVector<std::string, std::vector<const StateBuffers*>, std::map<std::string, unsigned>> parts;
  for (const StateBuffers& state : program.states) {
    if (!state.is_counter()) parts[state.origin()].push_back(&state);
  }
  return parts;
}

}  // namespace

std::vector<LikelyState> likely_states(const Graph& graph) {
  std::vector<LikelyState> candidates;
  for (const std::string& input : graph.input_names) {
    const auto reached = computed_from(graph, graph.input(input));
    for (const std::string& output : graph.output_names) {
      if (!graph.is_state_input(input) && !graph.is_state_output(output) && reached.contains(graph.output(output)) &&
          is_plausible(graph, input, output))
        candidates.push_back({input, output, Type(*graph.input(input)) != *graph.output(output)});
    }
  }
  // The likest names pair off first, and equally like ones in the model's order.
  std::vector<LikelyState> by_likeness = candidates;
  std::ranges::stable_sort(
      by_likeness, {}, [](const LikelyState& pair) { return llvm::StringRef(pair.input).edit_distance(pair.output); });
  std::map<std::string, std::string> chosen;
  Names taken;
  for (const LikelyState& pair : by_likeness) {
    if (!chosen.contains(pair.input) && taken.insert(pair.output).second) chosen[pair.input] = pair.output;
  }
  std::erase_if(candidates, [&](const LikelyState& pair) { return chosen[pair.input] != pair.output; });
  // A model needs some output that its caller sees.
  if (candidates.size() + graph.states.size() == graph.output_names.size()) candidates.clear();
  return candidates;
}

void add_state_as_json(const Program& program, const std::vector<LikelyState>& likely, json::Object& report) {
  json::Array states, suggested;
  for (const auto& [origin, parts] : parts_by_origin(program)) {
    json::Array list;
    for (const StateBuffers* part : parts) {
      const Buffer& buffer = program.buffers[part->before];
      json::Object entry{{"type", name_of(buffer.type.dtype)},
                         {"shape", to_ints(buffer.type.shape)},
                         {"bytes", buffer.bytes()},
                         {"update", update_of(*part)}};
      if (!part->copied_because.empty()) entry["reason"] = part->copied_because;
      list.push_back(std::move(entry));
    }
    const bool in_place = llvm::all_of(parts, [](const StateBuffers* part) { return part->copied_because.empty(); });
    states.push_back(json::Object{{"name", to_utf8(origin)}, {"in_place", in_place}, {"parts", std::move(list)}});
  }
  for (const LikelyState& pair : likely) {
    suggested.push_back(
        json::Object{{"input", to_utf8(pair.input)}, {"output", to_utf8(pair.output)}, {"cache", pair.grows}});
  }
  report["state"] = std::move(states);
  report["suggested_state"] = std::move(suggested);
}

std::string state_as_text(const Program& program, const std::vector<LikelyState>& likely) {
  std::string text = program.states.empty() ? "" : "\nState:\n";
  for (const auto& [origin, parts] : parts_by_origin(program)) {
    for (const StateBuffers* part : parts) {
      const char* how = part->form == Form::Ring ? "a ring buffer, " : part->form == Form::Cache ? "a cache, " : "";
      text +=
          cat("  ", quote(origin), parts.size() > 1 ? ", part: " : ": ", program.buffers[part->before].type, ", ", how,
              part->copied_because.empty() ? "updated in place" : "copied, because " + part->copied_because, "\n");
    }
  }
  if (!likely.empty()) text += "\nThese look like state:\n";
  for (const LikelyState& pair : likely) {
    text += cat("  --state ", shell_word(cat(pair.input, "=", pair.output)),
                pair.grows ? "  # A cache: bound its length with --dim NAME=0..N" : "", "\n");
  }
  return text;
}

}  // namespace ingot
