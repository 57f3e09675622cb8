// Exporters have no roll operator, so they write slices and join them in rotated order. This pass looks only at which
// elements a node reads, which makes it independent of how the slices were spelled.
#include <algorithm>

#include "passes/graph/rewrite.h"
#include "passes/graph/views.h"
#include "passes/sources.h"

namespace ingot {
namespace {

constexpr size_t kMaxDepth = 12;

struct Ancestor : Reading {
  std::vector<std::string> sources;  ///< Of the nodes in between.
};

// A value in terms of itself, and then of each tensor that it only rearranges.
std::vector<Ancestor> ancestors(Value value) {
  std::vector<Ancestor> chain = {{{value, {axes_of(value->shape)}}}};
  while (chain.size() < kMaxDepth && chain.back().source->node) {
    const Node& node = *chain.back().source->node;
    const std::optional<Reading> reading = reading_of(node);
    if (!reading || !reading->access.guard.empty()) break;
    Ancestor next{{reading->source, compose(chain.back().access, reading->access)}, node.sources};
    if (next.access.complexity() > kMaxComplexity) break;
    merge_sources(next.sources, chain.back().sources);
    chain.push_back(std::move(next));
  }
  return chain;
}

void credit(Builder& b, std::vector<std::string> earlier) {
  merge_sources(earlier, b.sources);
  b.sources = std::move(earlier);
}

// A roll of a roll is one roll, and a roll by nothing is none.
Value make_roll(Builder& b, Value x, Shape shifts) {
  if (const Node* inner = made_by(x, Op::Roll)) {
    for (size_t k = 0; k < shifts.size(); ++k) shifts[k] = shifts[k] + inner->indices[k];
    credit(b, inner->sources);
    x = inner->inputs[0];
  }
  for (size_t k = 0; k < shifts.size(); ++k) shifts[k] = mod(shifts[k], x->shape[k]);
  return shifts == Shape(shifts.size()) ? x : b.roll(x, shifts);
}

std::optional<Shape> shifts_of(const Reading& reading, const Shape& shape) {
  return reading.source->shape == shape ? roll_shifts(reading.access, shape) : std::nullopt;
}

struct Rotation {
  Access whole;  ///< Of the stretch that the parts cover, in its own order.
  IndexExpr shift;
};

// Whether parts that are joined along `axis` are neighbours along `source_axis`, with at most one jump back.
std::optional<Rotation> rotation(const Values& parts, std::vector<Access> accesses, int axis, int source_axis,
                                 const Shape& shape) {
  Shape starts;
  for (size_t k = 0; k < parts.size(); ++k) {
    IndexExpr& position = accesses[k].index[source_axis];
    position = position - axes_of(parts[k]->shape)[axis];
    if (accesses[k].uses(cat('i', axis))) return {};
    starts.push_back(std::exchange(position, 0));
    if (accesses[k] != accesses[0]) return {};
  }
  std::optional<Rotation> found;
  IndexExpr joined;
  for (size_t k = 0; k < parts.size(); joined = joined + parts[k++]->shape[axis]) {
    const size_t before = (k + parts.size() - 1) % parts.size();
    if (starts[before] + parts[before]->shape[axis] == starts[k]) continue;
    if (found) return {};
    found = Rotation{accesses[0], joined};
    found->whole.index[source_axis] = starts[k] + axes_of(shape)[axis];
  }
  return found;
}

Value fuse_parts(Builder& b, const Node& concat, const Values& parts, const std::vector<Ancestor>& readings) {
  const Shape& shape = concat.result()->shape;
  const Value source = readings[0].source;
  std::vector<Access> accesses;
  std::vector<std::string> sources;
  for (const Ancestor& reading : readings) {
    accesses.push_back(reading.access);
    merge_sources(sources, reading.sources);
  }
  for (int source_axis = 0; source_axis < source->rank(); ++source_axis) {
    const std::optional<Rotation> found = rotation(parts, accesses, concat.axis, source_axis, shape);
    if (!found) continue;
    credit(b, sources);
    const std::optional<Shape> others = shifts_of({source, found->whole}, shape);
    Shape shifts = others.value_or(Shape(shape.size()));
    shifts[concat.axis] = shifts[concat.axis] + found->shift;
    return make_roll(b, others ? source : b.view(source, shape, found->whole), shifts);
  }
  return nullptr;
}

Value fuse_concat(Builder& b, const Node& concat) {
  Values parts = concat.inputs;
  std::erase_if(parts, [](Value part) { return max_elements(part->shape) == 0; });
  if (parts.size() < 2) return nullptr;
  std::vector<std::vector<Ancestor>> chains;
  for (const Value part : parts) chains.push_back(ancestors(part));
  for (const Ancestor& candidate : chains[0]) {
    std::vector<Ancestor> readings;
    for (const auto& chain : chains) {
      const auto found = std::ranges::find(chain, candidate.source, &Ancestor::source);
      if (found != chain.end()) readings.push_back(*found);
    }
    if (readings.size() != parts.size()) continue;
    if (const Value fused = fuse_parts(b, concat, parts, readings)) return fused;
  }
  return nullptr;
}

// A gather of rotated indices, a slice of a tensor joined with itself, or a roll between two transposes.
Value fuse_chain(Builder& b, const Node& node) {
  for (const Ancestor& ancestor : ancestors(node.result())) {
    const std::optional<Shape> shifts = shifts_of(ancestor, node.result()->shape);
    if (!shifts || ancestor.source == node.result()) continue;
    if (node.op != Op::Roll && *shifts == Shape(shifts->size())) continue;
    credit(b, ancestor.sources);
    return make_roll(b, ancestor.source, *shifts);
  }
  return nullptr;
}

}  // namespace

void fuse_roll(Graph& graph) {
  rewrite(graph, [](Builder& b, const Node& node) -> Values {
    if (node.results.size() != 1 || max_elements(node.result()->shape) == 0) return {};
    const Value fused = node.op == Op::Concat ? fuse_concat(b, node) : fuse_chain(b, node);
    return fused ? Values{fused} : Values{};
  });
}

}  // namespace ingot
