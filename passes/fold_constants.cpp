#include "ir/evaluate.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

// A result may outgrow the constants that it comes from only up to these sizes. Views and iotas cost nothing at run
// time, so they get less room.
constexpr int64_t kFreeBytes = 1 << 10;
constexpr int64_t kComputedBytes = 1 << 20;

}  // namespace

void fold_constants(Graph& graph) {
  Constants constants;
  std::unordered_map<Value, int64_t> stored_bytes;  // Of the constants behind each value that is left unfolded.
  rewrite(graph, [&](Builder& b, Node& node) -> Values {
    if (node.op == Op::Const || node.results.size() != 1 || !constants.is_constant(node.result())) return {};
    int64_t& stored = stored_bytes[node.result()];
    for (const Value input : node.inputs) stored += constant_in(input) ? input->max_bytes() : stored_bytes.at(input);
    const int64_t room = node.op == Op::View || node.op == Op::Iota ? kFreeBytes : kComputedBytes;
    if (node.result()->max_bytes() > std::max(stored, room)) return {};
    try {
      const std::optional<Tensor> folded = constants.value_of(node.result());
      return folded ? Values{b.constant(*folded)} : Values{};
    } catch (const Error&) {
      // A bad index inside a region is an error only if the region runs.
      if (&b.region() == &graph.body) throw;
      return {};
    }
  });
}

}  // namespace ingot
