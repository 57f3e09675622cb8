// A table that is stored narrow is widened only where it is looked up.
#include "ir/evaluate.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

class Lookup {
 public:
  Lookup(Builder& b, const Node& gather) : b_(b), gather_(gather) {}

  /// What the gather would give of x, which broadcasts against its table.
  Value of(Value x) {
    if (x->rank() == 0) return x;
    if (!done_.contains(x)) done_[x] = made_by(x, Op::Map) ? mapped(*x->node) : read(x);
    return done_[x];
  }
  bool checks_indices() const { return checks_indices_; }

 private:
  Value mapped(const Node& map) {
    Node copy{{.op = Op::Map, .scalar = map.scalar}};
    Shape shape;
    for (const Value input : map.inputs) shape = broadcast_shapes(shape, copy.inputs.emplace_back(of(input))->shape);
    return b_.append(std::move(copy), {{map.result()->dtype, shape}}).result();
  }

  Value read(Value x) {
    const Access access = {broadcast_index(gather_.accesses[0].index, x->shape)};
    const Shape& shape = gather_.result()->shape;
    for (size_t k = 0; k < gather_.extents.size(); ++k) {
      if (!access.uses(cat('g', k))) continue;
      checks_indices_ = true;
      return b_.gather(x, {gather_.inputs.begin() + 1, gather_.inputs.end()}, shape, gather_.extents, access);
    }
    return b_.view(x, shape, access);
  }

  Builder& b_;
  const Node& gather_;
  std::unordered_map<Value, Value> done_;
  bool checks_indices_ = false;
};

}  // namespace

void gather_first(Graph& graph) {
  Constants constants;
  rewrite(graph, [&](Builder& b, const Node& node) -> Values {
    if (node.op != Op::Gather) return {};
    const Value table = node.inputs[0];
    if (!made_by(table, Op::Map) || !constants.is_constant(table) ||
        max_elements(node.result()->shape) >= max_elements(table->shape)) {
      return {};
    }
    Lookup lookup(b, node);
    const Value rows = lookup.of(table);
    return lookup.checks_indices() ? Values{rows} : Values{};
  });
}

}  // namespace ingot
