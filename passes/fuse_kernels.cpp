// Works back from the last kernel, so that by the time a producer is looked at, all that will read it is known. Copies
// go into every reader. Arithmetic goes into its only reader, unless it would be repeated there.
#include <algorithm>

#include "passes/inlining.h"
#include "passes/passes.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using Kind = Term::Kind;
constexpr size_t kMaxTerms = 160;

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
  Fuser(Program& program, const Target& target)
      : program_(program),
        target_(target),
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
      if (!should_inline(now)) continue;
      Kernel producer = std::exchange(kernel(now), {});
      // Layers that widen the same tensor have shared that step, but have no part in each other.
      if (widened_[producer.store().buffer] && !producer.copied() && producer.sources.size() > 1) producer.sources = {};
      for (const Term& term : producer.terms) {
        if (term.kind == Kind::Load) readers_[term.buffer].erase(now);
      }
      for (const int reader : std::exchange(readers_[producer.store().buffer], {})) {
        inline_into(kernel(reader), producer);
        note_reads(reader);
      }
    }
    program_.drop_empty_steps();
  }

 private:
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

  bool should_inline(int step) const {
    if (program_.steps[step].kind != Step::Kind::Call) return false;
    const Kernel& producer = kernel(step);
    const int id = producer.store().buffer;
    if (!makes_temporary(producer, program_) || writers_[id].size() != 1) return false;
    const bool free = producer.copied() || only_feeds_symbols(producer) || unpacked_[id] || readers_widen(id) ||
                      (producer.terms.size() == 2 && !has(producer, Kind::Load));
    if (!free && readers_[id].size() > 1) return false;
    return std::ranges::all_of(readers_[id], [&](int reader) {
      if (!program_.steps[reader].has_kernel() || !operands_last(step, reader)) return false;
      // Each of a GPU's threads would do all of it.
      if (target_.is_gpu() && program_.steps[reader].kind == Step::Kind::Symbol && has(producer, Kind::Reduce))
        return false;
      if (spoils_roll_in_place(producer, kernel(reader)) || reflects_too_often(producer, kernel(reader))) return false;
      const std::vector<int> loads = loads_of(kernel(reader), id);
      return std::ranges::all_of(loads, [&](int load) { return can_replace(kernel(reader).terms[load], producer); }) &&
             (producer.copied() || kernel(reader).terms.size() < 2 * kMaxTerms) &&
             (free || (regions_[step] == regions_[reader] && pays(producer, kernel(reader), loads)));
    });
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

  bool can_replace(const Term& load, const Kernel& producer) const {
    const Term* source = producer.copied();
    if (!source) {
      return (load.access.guard.empty() || (widened_[load.buffer] && fill_before(producer, load.literal))) &&
             (load.operands.empty() || unpacked_[load.buffer]);
    }
    const bool one_fill = load.access.guard.empty() || source->access.guard.empty() || load.literal == source->literal;
    return one_fill && compose(load.access, source->access).complexity() <= kMaxComplexity;
  }

  bool pays(const Kernel& producer, const Kernel& reader, const std::vector<int>& loads) const {
    // The passes over a row of narrow integers repeat their work rather than store a wider row.
    const bool repeats =
        applies_statistic(producer) ||
        ((producer.store().dtype == DType::I32 || follows_statistic(producer)) && has(reader, Kind::Reduce));
    if (reader.terms.size() > kMaxTerms || (loads.size() > 1 && (loads.size() > 3 || !repeats))) return false;
    return std::ranges::all_of(loads, [&](int load) {
      const Nest nest = nest_of(reader, load);
      if (max_points(nest.outer) * max_points(nest.reduced) > max_points(producer.axes)) return false;
      // A quantized layer ends where it narrows. Taking only that end away would leave its wide sums to be stored.
      const bool reduces = has(producer, Kind::Reduce) || narrows(producer);
      if (!nest.reduced.empty()) return !reduces && reader.kind <= KernelKind::Pool;
      if (nest.outer == reader.axes) return !reduces || (!has(reader, Kind::Reduce) && !reader.is_ordered());
      return statistic_[producer.store().buffer] && shares_rows(reader, nest.outer);
    });
  }

  // Whether the loops can nest so that all of the reader's reductions are done once per row.
  static bool shares_rows(const Kernel& reader, const std::vector<Axis>& rows) {
    for (int k = 0; k < std::ssize(reader.terms); ++k) {
      if (reader.terms[k].kind == Kind::Reduce && nest_of(reader, k).outer != rows) return false;
    }
    return !reader.is_ordered();
  }

  Program& program_;
  const Target& target_;
  const std::vector<int> regions_;
  std::vector<std::set<int>> readers_;
  std::vector<std::vector<int>> writers_;
  std::vector<bool> statistic_, unpacked_, widened_;
};

}  // namespace

void fuse_kernels(Program& program, const PipelineOptions& options) { Fuser(program, options.target).run(); }

}  // namespace ingot
