#include "tests/support/masked_attention.h"

#include <llvm/Support/FormatVariadic.h>

#include <cmath>

#include "ir/text.h"
#include "tests/support/random_graph.h"

namespace ingot {

Graph masked_attention(int64_t queries, bool zeroes_nan) {
  constexpr const char* kText = R"(ingot-ir 1
input %q: f32[{0}, 8] "q"
input %k: f32[300, 8] "k"
input %v: f32[300, 8] "v"
input %mask: f32[{0}, 300] "mask"
%d: f32[{0}, 300] = contract over [8] %q[i0, r0], %k[i1, r0]
%s: f32[{0}, 300] = add %d, %mask
%m: f32[{0}, 1] = reduce max over [300] %s[i0, r0]
%c: f32[{0}, 300] = sub %s, %m
%e: f32[{0}, 300] = exp %c
%t: f32[{0}, 1] = reduce add over [300] %e[i0, r0]
%p: f32[{0}, 300] = div %e, %t
%number: bool[{0}, 300] = equal %p, %p
%zero: f32[] = const [0]
%safe: f32[{0}, 300] = select %number, %p, %zero
%y: f32[{0}, 8] = contract over [300] {1}[i0, r0], %v[r0, i1]
output %y "y"
)";
  return parse_graph(llvm::formatv(kText, queries, zeroes_nan ? "%safe" : "%p").str(), "attention");
}

std::vector<Tensor> extreme_masks(const Graph& graph) {
  std::vector<Tensor> inputs = random_inputs(graph, 0);
  const auto mask = [&](int64_t query) { return inputs[3].mutable_elements<float>().subspan(300 * query); };
  for (int64_t key = 0; key < 300; ++key) {
    mask(0)[key] = -INFINITY;
    mask(1)[key] = key < 290 ? -INFINITY : 0;
    mask(2)[key] = static_cast<float>(key) * 8;
    mask(3)[key] = -3e38F;
  }
  mask(4)[0] = NAN;
  mask(5)[200] = INFINITY;
  inputs[2].mutable_elements<float>()[299 * 8 + 6] = NAN;
  return inputs;
}

}  // namespace ingot
