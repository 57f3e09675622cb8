// A kernel's result takes over the memory of an operand that it is the last to read: an arena buffer, or an input
// that the caller has given up.
#include <algorithm>

#include "ir/text.h"
#include "passes/memory/overwrite.h"
#include "passes/passes.h"
#include "passes/rewrites.h"
#include "passes/share_work.h"

namespace ingot {
namespace {

constexpr Obstacle kReadLater = "it is still needed by ";

class Overwriter {
 public:
  Overwriter(Program& program, const PipelineOptions& options)
      : program_(program), options_(options), lives_(lifetimes(program)) {}

  void run() {
    for (int64_t now = 0; now < std::ssize(program_.steps); ++now) {
      if (program_.steps[now].kind != Step::Kind::Call) continue;
      Kernel& kernel = program_.steps[now].kernel;
      if (const Obstacle obstacle = obstacle_in_result(kernel.store().buffer, now)) {
        explain(options_, kernel, [&] { return cat("does not write over an operand: ", obstacle); });
      } else {
        take_over_operand(kernel, now);
      }
    }
  }

 private:
  Interval life(int id) const { return lives_[id].value_or(Interval{}); }

  bool is_own(int id) const {
    return program_.buffers[id].storage == Storage::Arena || (program_.ports_in_arena && program_.in_arena(id));
  }

  std::string describe(int id) const {
    const Buffer& buffer = program_.buffers[id];
    if (!buffer.name.empty()) return quote(buffer.name);
    const Step& first = program_.steps[std::max<int64_t>(life(id).lo, 0)];
    return first.has_kernel() ? "the result of " + label_of(first) : cat("b", id);
  }

  Obstacle obstacle_in_result(int id, int64_t now) const {
    if (program_.buffers[id].storage == Storage::State) return "its result is a state, which has its own memory";
    if (!is_own(id)) return "its result is an output, in the caller's memory; see --in-place and --io-in-arena";
    return life(id).lo == now ? nullptr : "its result is in use before it runs, as a concat's or a loop's is";
  }

  Obstacle obstacle_in_operand(const Kernel& kernel, int id, int64_t now) const {
    const Buffer &operand = program_.buffers[id], &result = program_.buffers[kernel.store().buffer];
    if (!is_own(id) && std::ranges::count(program_.shared, id, &std::pair<int, int>::first) == 0) {
      return operand.storage == Storage::Input
                 ? "an input survives the call, unless --in-place or --io-in-arena gives it up"
                 : "an output or a state must outlast the call";
    }
    if (life(id).hi != now) return kReadLater;
    if (program_.in_arena(id) && result.bytes() > operand.bytes()) return "the result is larger";
    if (!program_.in_arena(id) && element_count(result.type.shape) != element_count(operand.type.shape))
      return "the caller's buffer is of another size";
    if (const Obstacle obstacle = obstacle_to_overwriting(kernel, id, program_)) return obstacle;
    return overwriting_costs_threads(kernel, id, options_) ? "threads could then not share its work" : nullptr;
  }

  std::string last_reader(int id) const {
    return life(id).hi < std::ssize(program_.steps) ? label_of(program_.steps[life(id).hi]) : "the caller";
  }

  void take_over_operand(Kernel& kernel, int64_t now) {
    const int result = kernel.store().buffer;
    for (const Term& load : kernel.terms) {
      const int id = load.buffer;
      if (load.kind != Term::Kind::Load || id == result || program_.buffers[id].storage == Storage::Weight) continue;
      const Obstacle obstacle = obstacle_in_operand(kernel, id, now);
      explain(options_, kernel, [&] {
        if (!obstacle) return "writes over " + describe(id);
        return cat("does not write over ", describe(id), ": ", obstacle, obstacle == kReadLater ? last_reader(id) : "");
      });
      if (obstacle || !admit_rewrite("writes a result over its operand", kernel.sources)) continue;
      program_.buffers[result].over = id;
      kernel.in_place = true;
      return;
    }
  }

  Program& program_;
  const PipelineOptions& options_;
  const std::vector<std::optional<Interval>> lives_;
};

}  // namespace

void rewrite_in_place(Program& program, const PipelineOptions& options) { Overwriter(program, options).run(); }

}  // namespace ingot
