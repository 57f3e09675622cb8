#include "passes/races.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/grid.h"
#include "ir/launch.h"
#include "ir/owners.h"
#include "passes/loops.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

void validate_kernel(const Kernel& kernel, const Program& program) {
  if (!kernel.grid || kernel.kind == KernelKind::Extern) return;
  const int result = kernel.store().buffer;
  for (const Term& load : kernel.terms) {
    if (load.kind != Kind::Load || load.buffer == result || !share_memory(program, load.buffer, result)) continue;
    const bool moves_in_place = kernel.grid->form == Grid::Form::Cycles || kernel.grid->form == Grid::Form::Mirror;
    require(program.buffers[load.buffer].offset == program.buffers[result].offset ||
                program.owner(load.buffer) == program.owner(result),
            "internal error: b", result, " lies across b", load.buffer);
    require(moves_in_place || reads_only_its_own(kernel, load.buffer), "internal error: threads race to read b",
            load.buffer, " and write b", result);
  }
}

bool is_at_own_point(const Kernel& kernel, const Term& term) {
  return term.access.index[0] == flatten(variables_of(kernel.axes), extents_of(kernel.axes));
}

}  // namespace

bool reads_only_its_own(const Kernel& kernel, int operand) {
  if (kernel.is_ordered() || kernel.is_opaque()) return false;
  for (int k = 0; k < std::ssize(kernel.terms); ++k) {
    const Term& load = kernel.terms[k];
    if (load.kind != Kind::Load || load.buffer != operand) continue;
    if (!load.operands.empty()) return false;
    bool own = load.access.index == kernel.store().access.index;
    for (int user = k; user < std::ssize(kernel.terms); ++user) {
      const Term& reduction = kernel.terms[user];
      if (reduction.kind != Kind::Reduce || !kernel.needed_by(user)[k]) continue;
      if (kernel.contracts() || (kernel.grid && kernel.grid->pieces > 1)) return false;
      own = own || reads_own_row(kernel, reduction, load);
    }
    if (!own) return false;
  }
  return true;
}

Uses::Uses(const Step& step, const Program& program) : checks_subscripts(step.kernel.can_fail()) {
  if (step.buffer >= 0) read.insert(step.buffer);
  if (step.kernel.scratch() >= 0) written.insert(step.kernel.scratch());
  for (const Term& term : step.kernel.terms) {
    if (!term.touches_memory()) continue;
    const Storage storage = program.buffers[term.buffer].storage;
    if (storage == Storage::Local || storage == Storage::Weight) continue;
    (term.kind == Kind::Load ? read : written).insert(term.buffer);
    writes_state = writes_state || (term.kind == Kind::Store && storage == Storage::State);
  }
}

bool conflict(const Uses& a, const Uses& b, const Program& program, const std::function<bool(int, int)>& overlap) {
  const auto disturbs = [&](const Uses& writer, const Uses& other) {
    if (writer.writes_state && (other.checks_subscripts || writer.checks_subscripts)) return true;
    return llvm::any_of(writer.written, [&](int id) {
      // The parts of a concat are written by different kernels.
      const auto rewrites = [&](int also) { return also == id ? program.buffers[id].rewritten : overlap(id, also); };
      return llvm::any_of(other.read, [&](int read) { return read == id || overlap(id, read); }) ||
             llvm::any_of(other.written, rewrites);
    });
  };
  return disturbs(a, b) || disturbs(b, a);
}

bool stay_in_thread(const Kernel& a, const Kernel& b, const Program& program,
                    const std::function<bool(int, int)>& overlap) {
  const auto is_plain = [](const Kernel& kernel) {
    return kernel.grid && kernel.grid->form == Grid::Form::Elements && !kernel.can_fail();
  };
  if (!is_plain(a) || !is_plain(b) || point_count(a.axes) != point_count(b.axes) || a.grid->width != b.grid->width ||
      a.grid->repeats != b.grid->repeats)
    return false;
  const auto meets_only_itself = [&](const Kernel& writer, const Kernel& other) {
    const Term& store = writer.store();
    return llvm::all_of(other.terms, [&](const Term& term) {
      if (!term.touches_memory() || !overlap(term.buffer, store.buffer)) return true;
      return have_one_owner(program, term.buffer, store.buffer) && term.dtype == store.dtype &&
             is_at_own_point(writer, store) && is_at_own_point(other, term);
    });
  };
  return meets_only_itself(a, b) && meets_only_itself(b, a);
}

bool share_memory(const Program& program, int a, int b) {
  if (program.in_arena(a) != program.in_arena(b)) return false;
  if (!program.in_arena(a)) return program.owner(a) == program.owner(b);
  const Buffer &x = program.buffers[a], &y = program.buffers[b];
  return x.bytes() > 0 && y.bytes() > 0 && x.offset < y.offset + y.bytes() && y.offset < x.offset + x.bytes();
}

void validate_races(const Program& program) {
  const std::vector<Interval> phases = phases_of(program.steps);
  const auto overlap = [&](int a, int b) { return share_memory(program, a, b); };
  for (int64_t now = 0; now < std::ssize(program.steps); ++now) {
    const Step& step = program.steps[now];
    validate_kernel(step.kernel, program);
    for (int64_t other = phases[now].lo; other < now; ++other) {
      const Step& earlier = program.steps[other];
      const bool in_turn = leader_of(program.steps, other) == leader_of(program.steps, now) &&
                           stay_in_thread(earlier.kernel, step.kernel, program, overlap);
      require(in_turn || !conflict({earlier, program}, {step, program}, program, overlap), "internal error: steps ",
              other, " and ", now, " race");
    }
  }
}

}  // namespace ingot
