// Operators that draw random numbers from the model's seed.
#include "frontend/ops/random.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "frontend/onnx/operator_table.h"

namespace ingot::frontend {
namespace {

/// Differs from node to node, and from one trip of a loop to the next.
Array key_for(NodeContext& node, int64_t own_seed) {
  Array key = derive_key(node.array(node.importer().seed()), node.importer().draws++);
  const auto bits = static_cast<uint64_t>(own_seed);
  for (const uint64_t half : {bits >> 32U, bits & 0xFFFFFFFFU}) key = derive_key(key, static_cast<int64_t>(half));
  for (const IndexExpr& trip : node.builder().trips()) key = derive_key(key, trip);
  return key;
}

Array key_for(NodeContext& node) { return key_for(node, std::bit_cast<int64_t>(node.real("seed", 0))); }

DType drawn_in(DType dtype) {
  require(is_float(dtype), "it takes floats, not ", dtype);
  return dtype == DType::F64 ? dtype : DType::F32;
}

Array uniform(NodeContext& node, DType dtype, const Shape& shape) {
  const double low = node.real("low", 0);
  return (random_uniform(key_for(node), drawn_in(dtype), shape) * (node.real("high", 1) - low) + low).cast(dtype);
}

Array normal(NodeContext& node, DType dtype, const Shape& shape) {
  const Array standard = random_normal(key_for(node), drawn_in(dtype), shape);
  return (standard * node.real("scale", 1) + node.real("mean", 0)).cast(dtype);
}

using Distribution = Array (*)(NodeContext&, DType, const Shape&);

template <Distribution draw>
Array of_shape(NodeContext& node) {
  return draw(node, node.dtype("dtype", DType::F32), to_shape(node.ints("shape")));
}

template <Distribution draw>
Array like_input(NodeContext& node) {
  const Array x = node.input(0);
  return draw(node, node.dtype("dtype", x.dtype()), x.shape());
}

Array bernoulli(NodeContext& node) {
  const Array p = node.input(0);
  const DType dtype = drawn_in(p.dtype());
  const Array draws = random_uniform(key_for(node), dtype, p.shape());
  return less(draws, p.cast(dtype)).cast(node.dtype("dtype", p.dtype()));
}

Array multinomial(NodeContext& node) {
  const Array logits = node.input(0);
  require_rank(logits, 2, "the input");
  const Array key = key_for(node);
  const Array draws = random_categories(key, logits.cast(drawn_in(logits.dtype())), node.integer("sample_size", 1));
  return draws.cast(node.dtype("dtype", DType::I32));
}

Arrays keep_all(NodeContext& node) {
  const Array x = node.input(0);
  if (!node.wants_output(1)) return {x};
  return {x, node.constant(Tensor::scalar(node.opset() < 10 ? x.dtype() : DType::Bool, 1)).broadcast(x.shape())};
}

/// Before opset 12, no input asks for training.
Arrays old_dropout(NodeContext& node) {
  if (node.opset() < 7) node.ignore("is_test");
  node.ignore("ratio");
  return keep_all(node);
}

Arrays dropout(NodeContext& node) {
  const int64_t own_seed = node.integer("seed", 0);
  const std::optional<Array> given = node.optional_input(1);
  const std::optional<Array> training = node.optional_input(2);
  const auto is_zero = [&](const Array& setting) {
    const std::optional<Tensor> known = node.integers().constant(setting.reshape({}).value());
    return known && known->as_double() == 0;
  };
  if (!training || is_zero(*training) || (given && is_zero(*given))) return keep_all(node);

  const DType dtype = node.input(0).dtype();
  const Array x = node.input(0).cast(drawn_in(dtype));
  const Array ratio = where(training->reshape({}), given ? given->reshape({}).cast(x.dtype()) : x.like(0.5), 0);
  const Array kept = less_equal(ratio, random_uniform(key_for(node, own_seed), x.dtype(), x.shape()));
  return {where(kept, x * (1 / (1 - ratio)), 0).cast(dtype), kept};
}

bool may_draw(const GraphDef& graph) {
  static const Operators drawing = random_operators();
  return llvm::any_of(graph.nodes, [](const NodeDef& node) {
    if (node.op_type == "Dropout") return node.inputs.size() > 2;
    return llvm::any_of(drawing, [&](const Operator& entry) { return node.op_type == entry.name; }) ||
           llvm::any_of(subgraphs_of(node), [](const GraphDef* inner) { return may_draw(*inner); });
  });
}

}  // namespace

bool may_draw(const ModelDef& model) {
  return may_draw(model.graph) ||
         llvm::any_of(model.functions, [](const auto& entry) { return may_draw(entry.second.body); });
}

Operators random_operators() {
  return {
      {"Bernoulli", 15, bernoulli},
      {"Dropout", 1, old_dropout},
      {"Dropout", 12, dropout},
      {"Multinomial", 7, multinomial},
      {"RandomNormal", 1, of_shape<normal>},
      {"RandomNormalLike", 1, like_input<normal>},
      {"RandomUniform", 1, of_shape<uniform>},
      {"RandomUniformLike", 1, like_input<uniform>},
  };
}

}  // namespace ingot::frontend
