#include <array>

#include "ir/extern.h"
#include "ir/grid.h"
#include "ir/idiom.h"
#include "ir/layer.h"
#include "ir/listing.h"
#include "ir/sharing.h"
#include "ir/text.h"

namespace ingot {
namespace {

std::string print_axes(const std::vector<Axis>& axes) {
  return cat("(", join(axes, ", ", [](const Axis& axis) { return cat(axis.name, " < ", axis.extent); }), ")");
}

std::string print_term(const Term& term) {
  const std::string operands = join(term.operands, ", ", [](int operand) { return cat("t", operand); });
  switch (term.kind) {
    case Term::Kind::Literal: return print_element(term.literal);
    case Term::Kind::Index: return cat("index ", term.access.index[0]);
    case Term::Kind::Subscript: return cat("subscript ", print_axes(term.axes), " ", operands);
    case Term::Kind::Load:
      if (term.idiom == Idiom::LookUp) return cat("look_up b", term.buffer, ", ", operands);
      return cat(loads_words(term) ? cat(name_of(term.idiom), " b") : "b", term.buffer, term.access,
                 term.access.guard.empty() ? "" : " else " + print_element(term.literal));
    case Term::Kind::Map:
      if (term.callee) return cat("call ", quote(term.callee->function), " ", operands);
      return cat(term.idiom == Idiom::None ? info(term.op).name : name_of(term.idiom), " ", operands);
    case Term::Kind::Reduce:
      return cat("reduce ", info(term.op).name, " ", print_axes(term.axes), " ", operands,
                 term.lanes > 1 ? cat(" in ", term.lanes, " lanes") : "");
    case Term::Kind::Store: break;
  }
  return cat("b", term.buffer, term.access, " = t", term.operands[0]);
}

std::string print_schedule(const Schedule& schedule) {
  std::string text;
  if (!schedule.roll_shifts.empty()) text += cat(" by [", join(schedule.roll_shifts), "]");
  if (!schedule.row_axis.empty()) text += cat(" rows ", schedule.row_axis, ":", schedule.rows);
  if (!schedule.vector_axis.empty())
    text += cat(" vectors ", schedule.vector_axis, ":", schedule.vectors, "x", schedule.lanes);
  return text;
}

std::string print_kernel(const Kernel& kernel, const std::string& indent) {
  std::string text = cat(name_of(kernel.kind), " ", print_axes(kernel.axes), print_schedule(kernel.schedule));
  if (const std::optional<Band>& band = kernel.band)
    text += cat(" band ", band->axis, " from ", band->first, " to ", band->end);
  if (const Layer* layer = kernel.layer.get())
    text += cat(" in tiles of ", layer->tile_pixels, "x", layer->tile_channels, " with b", kernel.scratch());
  if (kernel.grid) text += print_grid(*kernel.grid);
  if (!kernel.stages.empty()) text += cat(" in blocks ", print_axes(kernel.blocks), " with b", kernel.scratch());
  text += print_sharing(kernel);
  if (kernel.in_place) text += " in place";
  if (!kernel.sources.empty()) text += " from " + join(kernel.sources, ", ", quote);
  for (size_t k = 0; k < kernel.terms.size(); ++k) {
    const Term& term = kernel.terms[k];
    text += cat("\n", indent, "    ", term.kind == Term::Kind::Store ? "" : cat("t", k, ": ", term.dtype, " = "),
                print_term(term));
  }
  for (const Kernel& stage : kernel.stages)
    text += cat("\n", indent, "    stage ", print_kernel(stage, indent + "    "));
  return text;
}

std::string print_step(const Step& step, const std::string& indent) {
  switch (step.kind) {
    case Step::Kind::Call: return "kernel " + print_kernel(step.kernel, indent);
    case Step::Kind::Symbol:
      return cat("symbol ", step.symbol, " in ", step.range.lo, "..", step.range.hi, " = ",
                 print_kernel(step.kernel, indent));
    case Step::Kind::Loop:
      return cat("loop ", step.symbol, " to ", step.trips, step.buffer < 0 ? "" : cat(" while b", step.buffer));
    case Step::Kind::If: return cat("if b", step.buffer);
    case Step::Kind::Else: return "else";
    case Step::Kind::End: break;
  }
  return "end";
}

std::string print_place(const Program& program, int id, int64_t bytes, Interval span) {
  return cat(" bytes ", bytes, " live ", span.lo, "..", span.hi,
             program.arena_bytes > 0 ? cat(" at ", program.buffers[id].offset) : "");
}

std::string print_buffer(const Program& program, int id, const std::optional<Interval>& span) {
  constexpr std::array kStorages = {"buffer", "input", "output", "weight", "local", "state"};
  const Buffer& buffer = program.buffers[id];
  std::string text = cat(kStorages[static_cast<size_t>(buffer.storage)], " b", id, ": ", buffer.type);
  if (!buffer.name.empty()) text += " " + quote(buffer.name);
  if (buffer.inner_axis >= 0) text += cat(" axis ", buffer.inner_axis, " innermost");
  if (buffer.held_axis >= 0) text += cat(" holds ", buffer.held_rows, " of axis ", buffer.held_axis);
  if (buffer.over >= 0) text += cat(" over b", buffer.over);
  if (buffer.behind >= 0) text += cat(" behind b", buffer.behind);
  if (buffer.storage == Storage::State && program.state_bytes > 0) text += cat(" at ", buffer.offset);
  if (span && program.in_arena(id)) text += print_place(program, id, buffer.bytes(), *span);
  return text;
}

void list_buffers(const Program& program, std::vector<Passage>& passages) {
  if (program.arena_bytes > 0)
    passages.push_back({cat("arena ", program.arena_bytes, " lower bound ", arena_lower_bound(program))});
  const auto spans = tenancies(program), margins = margin_spans(program);
  for (int id = 0; id < std::ssize(spans); ++id) {
    if (spans[id] || !program.buffers[id].name.empty()) passages.push_back({print_buffer(program, id, spans[id])});
    if (const std::optional<Interval>& span = margins[id])
      passages.push_back({cat("margin b", id, ":", print_place(program, id, program.buffers[id].margin, *span))});
  }
}

std::vector<Passage> passages_of(const Program& program, bool numbered) {
  constexpr std::array kStarts = {"", "then ", "and "};
  std::vector<Passage> passages = {{"ingot-program"}};
  list_buffers(program, passages);
  std::string indent;
  for (size_t now = 0; now < program.steps.size(); ++now) {
    const Step& step = program.steps[now];
    if (step.kind == Step::Kind::Else || step.kind == Step::Kind::End) indent.resize(indent.size() - 2);
    const int stored = step.has_kernel() ? step.kernel.store().buffer : -1;
    passages.push_back({cat(indent, numbered ? cat(now, ": ") : "", kStarts[static_cast<size_t>(step.start)],
                            print_step(step, indent)),
                        Passage::Kind::Step, step.kernel.sources, stored,
                        stored < 0 ? "" : print_buffer(program, stored, std::nullopt)});
    if (!step.has_kernel() && step.kind != Step::Kind::End) indent += "  ";
  }
  for (const Kernel& kernel : program.reset) passages.push_back({"reset: kernel " + print_kernel(kernel, "")});
  return passages;
}

}  // namespace

std::string print_program(const Program& program) {
  return join(passages_of(program, /*numbered=*/true), "\n", std::mem_fn(&Passage::text)) + "\n";
}

std::vector<Passage> list_program(const Program& program) { return passages_of(program, /*numbered=*/false); }

}  // namespace ingot
