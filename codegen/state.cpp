// What the header says of state.
#include <algorithm>

#include "codegen/code.h"
#include "codegen/files.h"
#include "ir/text.h"

namespace ingot {
namespace {

using Form = State::Form;

std::string describe_field(const StateBuffers& state, const Type& type) {
  const std::string origin = quote(state.origin());
  switch (state.form) {
    case Form::Plain: return cat(state.part_of.empty() ? "" : "Part of ", origin, ": ", type, ".");
    case Form::Ring: return cat("A ring of the history in ", origin, ": ", type, ".");
    case Form::Position: return "Where a ring is written next.";
    case Form::Cache: return cat("Room for the cache ", origin, ": ", type, ".");
    case Form::Length: break;
  }
  return cat("How much of the cache ", origin, " is filled. Lower it to take back the latest steps.");
}

// New rows of a ring or cache replace nothing that is still needed, and other states are written after the last step
// that can fail. Only a scatter into a plain state is neither.
bool survives_errors(const Program& program) {
  std::set<int> plain;
  for (const StateBuffers& state : program.states) {
    if (state.form == Form::Plain) plain.insert(state.before);
  }
  bool changed = false;
  for (const Step& step : program.steps) {
    changed = changed || (step.has_kernel() && plain.contains(step.kernel.store().buffer));
    if (changed && step.can_fail()) return false;
  }
  return true;
}

}  // namespace

std::string Interface::reset_signature() const { return declare("void", "reset", options_.name + "_state* state"); }

std::string Interface::describe_state() const {
  std::vector<StateBuffers> states = program_.states;
  const auto offset_of = [&](const StateBuffers& state) { return program_.buffers[state.before].offset; };
  std::ranges::sort(states, {}, offset_of);
  Code code;
  code.line(
      "// All that one stream carries from call to call. Copy it to save or fork the stream. The compiler chooses the");
  code.line(
      "// order of each field's elements, so a copy fits only this source. It is fastest aligned as the arena is.");
  code.open("typedef struct ", options_.name, "_state");
  int64_t end = 0;
  for (const StateBuffers& state : states) {
    const Type& type = program_.buffers[state.before].type;
    const int64_t elements = std::max<int64_t>(max_elements(type.shape), 1);
    if (offset_of(state) > end) code.line("unsigned char padding_", end, "[", offset_of(state) - end, "];");
    code.line(c_name_of(type.dtype), " ", parameter(state.before), "[", elements, "];  // ",
              describe_field(state, type));
    end = offset_of(state) + elements * size_of(type.dtype);
  }
  if (program_.state_bytes > end) code.line("unsigned char padding_", end, "[", program_.state_bytes - end, "];");
  code.close(cat(" ", options_.name, "_state;"));
  code.line("#define ", constant("STATE_BYTES"), " ", program_.state_bytes);
  return code.text();
}

std::string Interface::describe_statuses() const {
  Code code;
  code.line("// What a call ", options_.target.is_gpu() ? "writes to `status`, unless that is null" : "returns",
            ". After an error, the outputs hold nothing of use.");
  if (!program_.states.empty()) {
    code.line(
        survives_errors(program_)
            ? "// The state is then as it was before the call."
            : "// The state may then be half updated, unless the error is a full cache: reset it, or restore a copy.");
  }
  code.line("#define ", constant("OK"), " 0");
  code.line("#define ", constant("INDEX_OUT_OF_RANGE"), " 1");
  code.line("#define ", constant("SIZE_OUT_OF_RANGE"), " 2");
  if (!program_.states.empty()) code.line("#define ", constant("CACHE_FULL"), " 3");
  return code.text();
}

}  // namespace ingot
