#include "passes/inlining.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/graph.h"
#include "passes/sources.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

// Appends the producer's expression for the element that `load` reads, and gives its last term.
int splice(Kernel& reader, const Kernel& producer, const Term& load) {
  Bindings bindings = bind('i', load.access.index);
  const std::optional<Tensor> fill = load.access.guard.empty() ? std::nullopt : fill_before(producer, load.literal);
  const int base = static_cast<int>(reader.terms.size());
  for (size_t k = 0; k + 1 < producer.terms.size(); ++k) {
    const int added = reader.add(producer.terms[k]);
    for (int& operand : reader.terms[added].operands) operand += base;
    if (producer.terms[k].kind == Kind::Load || producer.terms[k].kind == Kind::Index)
      llvm::append_range(reader.terms[added].operands, load.operands);
    for (Axis axis : std::exchange(reader.terms[added].axes, {})) {
      const std::string old = std::exchange(axis.name, reader.fresh_name(axis.name[0]));
      bindings[old] = axis.variable();
      reader.terms[added].axes.push_back(axis);
    }
  }
  for (size_t k = base; k < reader.terms.size(); ++k) {
    Term& term = reader.terms[k];
    term.access = term.access.substitute(bindings);
    if (!fill || term.kind != Kind::Load) continue;
    term.access.guard = load.access.guard;
    term.literal = *fill;
  }
  return base + producer.store().operands[0];
}

}  // namespace

std::vector<int> loads_of(const Kernel& kernel, int buffer) {
  std::vector<int> loads;
  for (int k = 0; k < std::ssize(kernel.terms); ++k) {
    if (kernel.terms[k].kind == Kind::Load && kernel.terms[k].buffer == buffer) loads.push_back(k);
  }
  return loads;
}

bool makes_temporary(const Kernel& kernel, const Program& program) {
  const Buffer& buffer = program.buffers[kernel.store().buffer];
  return buffer.storage == Storage::Arena && !buffer.rewritten && !buffer.pinned &&
         kernel.store().access.index == axes_of(buffer.type.shape) && kernel.axes == make_axes('i', buffer.type.shape);
}

void inline_into(Kernel& reader, const Kernel& producer) {
  const int store = static_cast<int>(reader.terms.size()) - 1;
  for (const int k : loads_of(reader, producer.store().buffer)) {
    Term load = reader.terms[k];
    if (const Term* source = producer.copied()) {
      load.buffer = source->buffer;
      load.access = compose(load.access, source->access);
      if (!source->access.guard.empty()) load.literal = source->literal;
      if (load.access.guard.empty()) load.literal = Tensor(load.dtype, {});
      reader.terms[k] = load;
    } else {
      const int value = splice(reader, producer, load);
      for (Term& term : reader.terms) std::ranges::replace(term.operands, k, value);
    }
  }
  reader.compact(store);
  if (!reader.is_ordered()) reader.kind = std::max(reader.kind, producer.kind);
  std::vector<std::string> sources = producer.sources;
  merge_sources(sources, reader.sources);
  reader.sources = std::move(sources);
}

}  // namespace ingot
