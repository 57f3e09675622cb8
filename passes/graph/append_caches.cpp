// A cache gets room for its greatest length, and its length becomes a state of its own instead of a size that the
// caller gives.
#include <algorithm>

#include "ir/graph.h"
#include "ir/verify.h"
#include "passes/graph/states.h"
#include "passes/graph/symbols.h"

namespace ingot {
namespace {

struct Cache {
  State state;
  int axis;
  IndexExpr next_length;
};

std::vector<Cache> caches_of(const Graph& graph, const Size& size) {
  std::vector<Cache> caches;
  const PortIndex ports(graph);
  for (const State& state : graph.states) {
    const Value before = ports.input(state.input), after = ports.output(state.output);
    const std::optional<int> axis = cache_axis(*before, *after);
    if (!axis || before->shape[*axis] != size.variable()) continue;
    caches.push_back({state, *axis, after->shape[*axis]});
    require(caches.back().next_length == caches[0].next_length, "the caches '", caches[0].state.origin(), "' and '",
            state.origin(), "' share the length '", size.name, "', but it becomes ", caches[0].next_length,
            " in one and ", caches.back().next_length, " in the other");
  }
  return caches;
}

// The position after the definition of the last of an expression's symbols.
size_t known_at(const StateEditor& editor, const IndexExpr& expr) {
  Names symbols;
  Access{{expr}}.collect_variables(symbols);
  size_t position = 0;
  for (const std::string& symbol : symbols) position = std::max(position, editor.readers().defined_at(symbol));
  return position;
}

// The new length is checked before anything is appended.
void keep_length(Graph& graph, const Size& size, const Cache& cache) {
  require(size.range.hi <= INT32_MAX / 2, "--dim ", size.name, " is too large for a cache");
  const State length = add_counter(graph, cache.state, State::Form::Length);
  const bool still_given = std::ranges::any_of(graph.input_names, [&](const std::string& name) {
    return !graph.is_state_input(name) && std::ranges::count(graph.input(name)->shape, size.variable()) > 0;
  });
  if (!still_given) std::erase_if(graph.sizes, [&](const Size& other) { return other.symbol == size.symbol; });
  StateEditor editor(graph);
  editor.insert(0, [&](Builder& b) {
    const Value kept = graph.input(length.input);
    if (still_given) {
      define_symbol(b, unused_symbol(graph, "$mismatch"), b.sub(kept, b.iota(DType::I32, {}, size.variable())), {0, 0});
    } else {
      define_symbol(b, size.symbol, kept, size.range);
    }
  });
  editor.insert(known_at(editor, cache.next_length), [&](Builder& b) {
    const Value next = b.iota(DType::I32, {}, min(cache.next_length, INT32_MAX));
    define_symbol(b, unused_symbol(graph, "$length"), next, size.range);
    graph.set_output(length.output, next);
  });
  editor.commit();
}

void give_room(Graph& graph, StateEditor& editor, const Size& size, const Cache& cache) {
  const Value before = editor.before(cache.state), after = editor.after(cache.state);
  const IndexExpr length = size.variable();
  Shape shape = before->shape;
  shape[cache.axis] = size.range.hi;
  const State room = add_part(graph, cache.state, State::Form::Cache, shape, axes_of(shape));
  const size_t position = known_at(editor, length);
  Tracer tracer(editor.readers(), before);
  if (at_most(length, cache.next_length) && keeps_rows(tracer, before, after, cache.axis, 0, length, 0)) {
    return editor.keep_in_place(cache.state, room, {cache.axis, 0, length, cache.next_length - length, std::identity{}},
                                position);
  }
  Access filled{axes_of(shape)};
  filled.keep_if(cache.next_length - 1 - filled.index[cache.axis]);
  graph.set_output(room.output, Builder(graph.body).view(after, shape, filled));
  editor.replace(cache.state, position,
                 [&](Builder& b) { return b.view(graph.input(room.input), before->shape, {axes_of(before->shape)}); });
}

}  // namespace

void append_caches(Graph& graph) {
  for (const Size& size : std::vector(graph.sizes)) {
    const std::vector<Cache> caches = caches_of(graph, size);
    if (caches.empty()) continue;
    keep_length(graph, size, caches[0]);
    StateEditor editor(graph);
    for (const Cache& cache : caches) give_room(graph, editor, size, cache);
    editor.commit();
  }
}

}  // namespace ingot
