// Works back from the last kernel, so that by the time a producer is looked at, all that will read it is known. Copies
// go into every reader. Arithmetic goes into its only reader, unless it would be repeated there.
#include <algorithm>

#include "passes/decisions.h"
#include "passes/inlining.h"
#include "passes/pipeline.h"
#include "passes/rewrites.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using Kind = Term::Kind;
constexpr size_t kMaxTerms = 160;
constexpr Obstacle kTooLong = "the reader's expression is already as long as it may be";

bool has(const Kernel& kernel, Kind kind) { return std::ranges::count(kernel.terms, kind, &Term::kind) > 0; }

/// The loops that a term is computed in, if it is moved out of all those that it does not depend on.
struct Nest {
  std::vector<Axis> outer, reduced;
};

Nest nest_of(const Kernel& kernel, int term) {
  const std::vector<Names> needs = kernel.dependencies();
  Names names = needs[term];
  Nest nest;
  for (size_t k = term; k < kernel.terms.size(); ++k) {
    const std::vector<Axis>& axes = kernel.terms[k].axes;
    if (kernel.terms[k].kind != Kind::Reduce) continue;
    if (std::ranges::none_of(axes, [&](const Axis& axis) { return names.contains(axis.name); })) continue;
    nest.reduced.insert(nest.reduced.end(), axes.begin(), axes.end());
    names.insert(needs[k].begin(), needs[k].end());
  }
  std::ranges::copy_if(kernel.axes, std::back_inserter(nest.outer),
                       [&](auto& axis) { return names.contains(axis.name); });
  return nest;
}

class Fuser {
 public:
  Fuser(Program& program, const PipelineOptions& options)
      : program_(program),
        options_(options),
        target_(options.target),
        regions_(program.regions()),
        readers_(program.buffers.size()),
        writers_(program.buffers.size()),
        statistic_(program.buffers.size()),
        unpacked_(program.buffers.size()),
        widened_(program.buffers.size()) {
    for (int now = 0; now < std::ssize(program.steps); ++now) {
      const Step& step = program.steps[now];
      if (step.buffer >= 0) readers_[step.buffer].insert(now);
      if (!step.has_kernel()) continue;
      note_reads(now);
      writers_[step.kernel.store().buffer].push_back(now);
      statistic_[step.kernel.store().buffer] = makes_statistic(step.kernel);
      unpacked_[step.kernel.store().buffer] = unpacks_weights(step.kernel);
      widened_[step.kernel.store().buffer] = widens(step.kernel);
    }
  }

  void run() {
    for (int now = static_cast<int>(program_.steps.size()); now-- > 0;) {
      if (program_.steps[now].kind != Step::Kind::Call) continue;
      if (const Refusal refusal = refusal_of(now); refusal.obstacle) {
        if (options_.decisions) refusals_.emplace(now, refusal);
        continue;
      }
      if (!admit_rewrite("fuses a kernel into its readers", kernel(now).sources)) continue;
      Kernel producer = std::exchange(kernel(now), {});
      // Layers that widen the same tensor have shared that step, but have no part in each other.
      if (widened_[producer.store().buffer] && !producer.copied() && producer.sources.size() > 1) {
        explain(options_, producer, [] { return "each of its readers widens the numbers as it loads them"; });
        producer.sources = {};
      }
      for (const Term& term : producer.terms) {
        if (term.kind == Kind::Load) readers_[term.buffer].erase(now);
      }
      for (const int reader : std::exchange(readers_[producer.store().buffer], {})) {
        inline_into(kernel(reader), producer);
        note_reads(reader);
      }
    }
    for (const auto& [step, refusal] : refusals_) explain_refusal(step, refusal);
    program_.drop_empty_steps();
  }

 private:
  struct Refusal {
    Obstacle obstacle = nullptr;
    int reader = -1;  ///< If the obstacle lies in one.
  };

  // Told at the end, when it is known which nodes each kernel has taken in.
  void explain_refusal(int step, const Refusal& refusal) const {
    const std::set<int>& readers = readers_[kernel(step).store().buffer];
    const auto into = [&](int reader) { return " into " + label_of(program_.steps[reader]); };
    const std::string where = refusal.reader >= 0 ? into(refusal.reader) : readers.empty() ? "" : " into its readers";
    const auto text = [&] { return cat(label_of(kernel(step)), " is not fused", where, ": ", refusal.obstacle); };
    explain(options_, kernel(step), text);
    for (const int reader : readers) explain(options_, kernel(reader), text);
  }

  Kernel& kernel(int step) const { return program_.steps[step].kernel; }

  void note_reads(int step) {
    for (const Term& term : kernel(step).terms) {
      if (term.kind == Kind::Load) readers_[term.buffer].insert(step);
    }
  }

  // A plain reduction, or arithmetic on nothing else: the mean or maximum of a row, say.
  bool makes_statistic(const Kernel& made) const {
    if (made.kind == KernelKind::Reduce) return true;
    return made.kind <= KernelKind::Map && has(made, Kind::Load) && std::ranges::all_of(made.terms, [&](auto& term) {
             return term.kind != Kind::Load || statistic_[term.buffer];
           });
  }

  // Widening or scaling that folding has left undone, so that the weights stay narrow. Storing the result would undo
  // that.
  bool unpacks_weights(const Kernel& made) const {
    return has(made, Kind::Load) && std::ranges::all_of(made.terms, [&](const Term& term) {
             if (term.kind == Kind::Load)
               return program_.buffers[term.buffer].storage == Storage::Weight || unpacked_[term.buffer];
             if (term.kind == Kind::Store)
               return made.axes == make_axes('i', program_.buffers[term.buffer].type.shape) &&
                      !program_.buffers[term.buffer].rewritten;
             return term.kind == Kind::Map ? info(term.op).vector_cycles == 1
                                           : term.kind != Kind::Reduce && term.kind != Kind::Subscript;
           });
  }

  // Narrow integers on their way to arithmetic. They too are better widened by each reader than stored wide.
  bool widens(const Kernel& made) const {
    const Term* source = made.copied() ? made.copied() : shifted_load(made);
    if (!source && target_.core == Core::Large) source = load_less_one_number(made);
    if (!source || size_of(made.store().dtype) < 4) return false;
    return (is_integer(source->dtype) && size_of(source->dtype) <= 2) || widened_[source->buffer];
  }

  // A product of floats would convert each element many times over, in its inner loop.
  bool readers_widen(int buffer) const {
    const auto multiplies = [&](int reader) {
      const Kernel& user = kernel(reader);
      return user.contracts() && std::ranges::any_of(loads_of(user, buffer),
                                                     [&](int load) { return !nest_of(user, load).reduced.empty(); });
    };
    return widened_[buffer] &&
           (is_integer(program_.buffers[buffer].type.dtype) || std::ranges::none_of(readers_[buffer], multiplies));
  }

  // Centring a row is cheap enough to do in each pass over it.
  bool applies_statistic(const Kernel& producer) const {
    const Term& last = producer.terms[producer.store().operands[0]];
    return last.kind == Kind::Map && info(last.op).vector_cycles == 1 &&
           std::ranges::any_of(producer.terms,
                               [&](auto& term) { return term.kind == Kind::Load && statistic_[term.buffer]; });
  }

  // On a GPU, so is what a softmax does next, beside a second launch.
  bool follows_statistic(const Kernel& producer) const {
    return target_.is_gpu() && producer.kind == KernelKind::Map &&
           std::ranges::any_of(producer.terms, [&](const Term& term) {
             if (term.kind != Kind::Load || writers_[term.buffer].size() != 1) return false;
             const Kernel& writer = kernel(writers_[term.buffer][0]);
             return !writer.terms.empty() && applies_statistic(writer);
           });
  }

  Refusal refusal_of(int step) const {
    const Kernel& producer = kernel(step);
    const int id = producer.store().buffer;
    if (program_.buffers[id].storage != Storage::Arena) return {"its result is an output or a state, and so is stored"};
    if (program_.buffers[id].pinned) return {"a sort or a custom operator needs its result whole in memory"};
    if (!makes_temporary(producer, program_) || writers_[id].size() != 1)
      return {"it writes into a concat, a scatter, a running sum or what a loop or branch gives, and those are stored"};
    const bool free = producer.copied() || only_feeds_symbols(producer) || unpacked_[id] || readers_widen(id) ||
                      (producer.terms.size() == 2 && !has(producer, Kind::Load));
    if (!free && readers_[id].size() > 1) return {"several kernels read its result, and each would compute it again"};
    for (const int reader : readers_[id]) {
      if (const Obstacle obstacle = obstacle_between(step, reader, free)) return {obstacle, reader};
    }
    return {};
  }

  Obstacle obstacle_between(int step, int reader, bool free) const {
    const Kernel &producer = kernel(step), &user = kernel(reader);
    if (!program_.steps[reader].has_kernel()) return "a condition is read from memory";
    if (!operands_last(step, reader)) return "one of its operands is overwritten before then";
    if (target_.is_gpu() && program_.steps[reader].kind == Step::Kind::Symbol && has(producer, Kind::Reduce))
      return "each of the GPU's threads would do the whole reduction";
    if (spoils_roll_in_place(producer, user)) return "a roll works in the caller's buffer only if it is alone";
    if (reflects_too_often(producer, user)) return "padding that mirrors or repeats would be worked out for every tap";
    const std::vector<int> loads = loads_of(user, producer.store().buffer);
    for (const int load : loads) {
      if (const Obstacle obstacle = obstacle_in_access(user.terms[load], producer)) return obstacle;
    }
    if (!producer.copied() && user.terms.size() >= 2 * kMaxTerms) return kTooLong;
    if (free) return nullptr;
    if (regions_[step] != regions_[reader]) return "arithmetic does not move into or out of a loop or a branch";
    return loss(producer, user, loads);
  }

  // Arithmetic on a size or shift is too little to be worth a kernel.
  bool only_feeds_symbols(const Kernel& producer) const {
    const auto is_symbol_step = [&](int reader) { return program_.steps[reader].kind == Step::Kind::Symbol; };
    return producer.axes.empty() && producer.kind == KernelKind::Map &&
           std::ranges::all_of(readers_[producer.store().buffer], is_symbol_step);
  }

  // Whether what a step reads is still the same at a later one. A loop's carried values are not.
  bool operands_last(int step, int until) const {
    return std::ranges::none_of(kernel(step).terms, [&](const Term& term) {
      return term.kind == Kind::Load && !program_.only_gains_rows(term.buffer) &&
             std::ranges::any_of(writers_[term.buffer], [&](int writer) { return writer > step && writer <= until; });
    });
  }

  // A roll alone can work within the caller's buffer, but fused with arithmetic it would need a second one.
  bool spoils_roll_in_place(const Kernel& producer, const Kernel& reader) const {
    const bool shared = std::ranges::count(program_.shared, reader.store().buffer, &std::pair<int, int>::second) > 0;
    return shared && std::set{producer.kind, reader.kind} == std::set{KernelKind::Map, KernelKind::Roll};
  }

  // Padding that repeats or mirrors an edge is worth storing once, if a product would work it out for every tap.
  bool reflects_too_often(const Kernel& producer, const Kernel& reader) const {
    const Term* source = producer.copied();
    if (!source || !reader.contracts() || target_.is_microcontroller()) return false;
    bool clamps = false;
    for (const IndexExpr& position : source->access.index) {
      position.for_each_atom([&](const Atom& atom) {
        clamps |=
            (atom.kind == Atom::Kind::Min || atom.kind == Atom::Kind::Max) && !(atom.left - atom.right).axes().empty();
      });
    }
    return clamps && std::ranges::any_of(loads_of(reader, producer.store().buffer), [&](int load) {
             const Nest nest = nest_of(reader, load);
             return max_points(nest.outer) * max_points(nest.reduced) >= 3 * max_points(producer.axes);
           });
  }

  Obstacle obstacle_in_access(const Term& load, const Kernel& producer) const {
    const Term* source = producer.copied();
    if (!source) {
      if (!load.access.guard.empty() && !(widened_[load.buffer] && fill_before(producer, load.literal)))
        return "the reader pads the result, and arithmetic does not go under padding";
      return load.operands.empty() || unpacked_[load.buffer] ? nullptr
                                                             : "the reader picks elements by run-time indices";
    }
    if (!load.access.guard.empty() && !source->access.guard.empty() && load.literal != source->literal)
      return "the two pad with different values";
    const bool simple = compose(load.access, source->access).complexity() <= kMaxComplexity;
    return simple ? nullptr : "the two index expressions together would be too intricate";
  }

  // Why a fusion that is possible would not pay.
  Obstacle loss(const Kernel& producer, const Kernel& reader, const std::vector<int>& loads) const {
    // The passes over a row of narrow integers repeat their work rather than store a wider row.
    const bool repeats =
        applies_statistic(producer) ||
        ((producer.store().dtype == DType::I32 || follows_statistic(producer)) && has(reader, Kind::Reduce));
    if (reader.terms.size() > kMaxTerms) return kTooLong;
    if (loads.size() > 1 && (loads.size() > 3 || !repeats))
      return "the reader loads the result in several places, and would compute it in each";
    for (const int load : loads) {
      if (const Obstacle obstacle = loss_in(nest_of(reader, load), producer, reader)) return obstacle;
    }
    return nullptr;
  }

  Obstacle loss_in(const Nest& nest, const Kernel& producer, const Kernel& reader) const {
    if (max_points(nest.outer) * max_points(nest.reduced) > max_points(producer.axes))
      return "the reader uses elements more than once, and would compute them each time";
    // Taking only the narrowing away from a layer would leave its wide sums to be stored.
    const Obstacle reduces = has(producer, Kind::Reduce) ? "it reduces, and the reader has a reduction of its own"
                             : narrows(producer)         ? "a quantized layer ends where it narrows"
                                                         : nullptr;
    if (!nest.reduced.empty()) {
      if (reduces) return reduces;
      return reader.kind <= KernelKind::Pool ? nullptr : "arithmetic does not go into the inner loop of a product";
    }
    if (nest.outer == reader.axes) {
      if (reduces && reader.is_ordered()) return "a scatter or a running sum takes in no reduction or narrowing";
      return has(reader, Kind::Reduce) ? reduces : nullptr;
    }
    if (!statistic_[producer.store().buffer])
      return "the reader broadcasts the result, which is fused only for a row's statistic, such as its mean";
    return shares_rows(reader, nest.outer) ? nullptr : "the reader does not go through the same rows";
  }

  // Whether the loops can nest so that all of the reader's reductions are done once per row.
  static bool shares_rows(const Kernel& reader, const std::vector<Axis>& rows) {
    for (int k = 0; k < std::ssize(reader.terms); ++k) {
      if (reader.terms[k].kind == Kind::Reduce && nest_of(reader, k).outer != rows) return false;
    }
    return !reader.is_ordered();
  }

  Program& program_;
  const PipelineOptions& options_;
  const Target& target_;
  const std::vector<int> regions_;
  std::vector<std::set<int>> readers_;
  std::vector<std::vector<int>> writers_;
  std::vector<bool> statistic_, unpacked_, widened_;
  std::map<int, Refusal> refusals_;  // By step, if anybody asks.
};

}  // namespace

void fuse_kernels(Program& program, const PipelineOptions& options) { Fuser(program, options).run(); }

}  // namespace ingot
