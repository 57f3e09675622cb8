// The operators of ai.onnx.ml that prepare features and name results.
#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "frontend/onnx/labels.h"
#include "frontend/onnx/operator_table.h"
#include "frontend/onnx/scores.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/tables.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

/// A list with one number for all features, or one for each.
Array per_feature(const Array& list, const Array& x, const char* name) {
  if (list.size(0) == 1) return list.reshape({});
  require(x.rank() > 0 && list.size(0) == x.size(-1), "attribute '", name, "' has ", list.size(0),
          " numbers, but the input is ", *x.value());
  return list;
}

Array floats_per_feature(NodeContext& node, const char* name, const Array& x) {
  return per_feature(coefficients(node, name, x, {std::ssize(reals(node, name))}), x, name);
}

Array scaler(NodeContext& node) {
  Array x = node.input(0);
  if (x.dtype() != DType::F64) x = x.cast(DType::F32);
  if (!reals(node, "offset").empty()) x = x - floats_per_feature(node, "offset", x);
  if (!reals(node, "scale").empty()) x = x * floats_per_feature(node, "scale", x);
  return x.cast(DType::F32);
}

Array normalizer(NodeContext& node) {
  const Array x = feature_rows(node);
  const int p = node.choice("norm", {"MAX", "L1", "L2"});
  const Array norm = p == 0 ? x.reduce(Max, {1}) : p_norm(x, p, [](const Array& terms) { return terms.sum({1}); });
  return (x / where(equal(norm, 0), 1, norm)).cast(DType::F32).reshape(node.input(0).shape());
}

Array binarizer(NodeContext& node) {
  const Array x = node.input(0);
  return less(node.real("threshold", 0), is_float(x.dtype()) ? x : x.cast(DType::F64)).cast(x.dtype());
}

Array imputer(NodeContext& node) {
  const Array x = node.input(0);
  const double real = node.real("replaced_value_float", 0);
  const int64_t integer = node.integer("replaced_value_int64", 0);
  if (is_float(x.dtype())) {
    const Array missing = std::isnan(real) ? is_nan(x) : equal(x, real);
    return where(missing, floats_per_feature(node, "imputed_value_floats", x), x);
  }
  const Array missing = equal(x.cast(DType::I64), node.constant(Tensor::of_ints({integer}).reshaped({})));
  const Array values = integer_table(x, node.ints("imputed_value_int64s"), x.dtype());
  return where(missing, per_feature(values, x, "imputed_value_int64s"), x);
}

Array one_hot_encoder(NodeContext& node) {
  require(!node.attribute<Texts>("cats_strings"), "computing with strings is not supported");
  const Array x = node.input(0);
  const Ints categories = node.ints("cats_int64s");
  const Array all = integer_table(x, axis_range(0, std::ssize(categories)));
  Array found = find_in(Tensor::of_ints(categories), x.cast(DType::I64));
  // An unknown category is then an index out of range.
  if (!node.flag("zeros", true)) found = take(all, found, 0);
  return equal(found.unsqueeze(x.rank()), all).cast(DType::F32);
}

Array array_feature_extractor(NodeContext& node) {
  const Array x = node.input(0).rank() == 1 ? node.input(0).unsqueeze(0) : node.input(0);
  const Array indices = node.input(1);
  return take(x, indices.reshape({element_count(indices.shape())}), resolve_axis(-1, x.rank()));
}

Array feature_vectorizer(NodeContext& node) {
  const Ints widths = node.ints("inputdimensions");
  require(std::ssize(widths) == node.input_count(), "attribute 'inputdimensions' needs one entry for each input");
  Arrays parts;
  for (const auto& [x, width] : llvm::zip(node.inputs(), widths)) {
    const Array rows = to_matrix(x, x.rank() > 1 ? 1 : 0).cast(DType::F32);
    parts.push_back(pad(rows, {0, 0}, {0, width - rows.size(1)}));
  }
  return concat(parts, 1);
}

Array zip_map(NodeContext& node) {
  const Classes classes(node, "classlabels_int64s");
  const Array scores = feature_rows(node);
  require_shape(scores, {scores.size(0), classes.count()}, "the input");
  return node.array(with_labels(node.importer(), scores.value(), {classes.names, /*of_columns=*/true}));
}

/// The keys or the values of a mapping.
using List = std::variant<Tensor, Texts>;

int64_t length_of(const List& list) {
  return std::holds_alternative<Texts>(list) ? std::ssize(std::get<Texts>(list)) : std::get<Tensor>(list).size();
}

/// Where in the keys each element of the input is, or else their number.
Array find_input(NodeContext& node, const List& keys) {
  const Array x = node.input(0);
  const Labels* labels = labels_of(node.importer(), x.value());
  require((labels != nullptr) == std::holds_alternative<Texts>(keys),
          "either both the keys and the input are strings, or neither is");
  if (labels == nullptr) return find_in(std::get<Tensor>(keys), x);
  std::map<std::string, int64_t> by_key;
  for (const auto& [position, key] : llvm::enumerate(std::get<Texts>(keys)))
    by_key[key] = static_cast<int64_t>(position);
  Ints positions;
  for (const std::string& name : labels->names)
    positions.push_back(by_key.emplace(name, length_of(keys)).first->second);
  return take(integer_table(x, positions), x, 0);
}

/// Maps the input from keys to values. What is not among the keys gets the default for the values' type.
Array map_input(NodeContext& node, const List& keys, const List& values, const std::optional<Tensor>& given = {}) {
  require(length_of(keys) == length_of(values), "it has ", length_of(keys), " keys, but ", length_of(values),
          " values");
  const std::string text = node.text("default_string", "_Unused");
  const Tensor integer = Tensor::of_ints({node.integer("default_int64", -1)});
  const Array found = find_input(node, keys);
  if (const Texts* texts = std::get_if<Texts>(&values)) {
    Labels labels{*texts};
    labels.names.push_back(text);
    return node.array(with_labels(node.importer(), found.value(), labels));
  }
  const Array numbers = node.constant(std::get<Tensor>(values).reshaped({length_of(values)}));
  const Array fallback = node.constant(given.value_or(integer)).reshape({1}).cast(numbers.dtype());
  return take(concat({numbers, fallback}, 0), found, 0);
}

/// Between strings and integers, in the direction that the input asks for.
Array map_either_way(NodeContext& node, const Texts& texts, const Ints& integers) {
  if (labels_of(node.importer(), node.datum(0)) != nullptr) return map_input(node, texts, Tensor::of_ints(integers));
  return map_input(node, Tensor::of_ints(integers), texts);
}

Array category_mapper(NodeContext& node) {
  return map_either_way(node, node.attribute<Texts>("cats_strings").value_or(Texts{}), node.ints("cats_int64s"));
}

Array first_label_encoder(NodeContext& node) {
  const Texts classes = node.attribute<Texts>("classes_strings").value_or(Texts{});
  return map_either_way(node, classes, axis_range(0, std::ssize(classes)));
}

List encoder_list(NodeContext& node, const std::string& side) {
  if (const auto texts = node.attribute<Texts>(side + "_strings")) return *texts;
  if (const auto integers = node.attribute<Ints>(side + "_int64s")) return Tensor::of_ints(*integers);
  if (const auto floats = node.attribute<Reals>(side + "_floats")) return tensor_of(DType::F32, *floats);
  const auto tensor = node.opset() >= 4 ? node.attribute<Tensor>(side + "_tensor") : std::nullopt;
  if (!tensor) fail("it has no ", side);
  return *tensor;
}

Array label_encoder(NodeContext& node) {
  const List values = encoder_list(node, "values");
  const Tensor* numbers = std::get_if<Tensor>(&values);
  const double real = node.real("default_float", -0.0);
  std::optional<Tensor> fallback;
  if (numbers != nullptr && node.opset() >= 4) fallback = node.attribute<Tensor>("default_tensor");
  if (numbers != nullptr && !fallback && is_float(numbers->dtype())) fallback = Tensor::scalar(DType::F32, real);
  return map_input(node, encoder_list(node, "keys"), values, fallback);
}

}  // namespace

Operators ml_feature_operators() {
  return {
      {"ArrayFeatureExtractor", 1, array_feature_extractor},
      {"Binarizer", 1, binarizer},
      {"CategoryMapper", 1, category_mapper},
      {"FeatureVectorizer", 1, feature_vectorizer},
      {"Imputer", 1, imputer},
      {"LabelEncoder", 1, first_label_encoder},
      {"LabelEncoder", 2, label_encoder},
      {"Normalizer", 1, normalizer},
      {"OneHotEncoder", 1, one_hot_encoder},
      {"Scaler", 1, scaler},
      {"ZipMap", 1, zip_map},
  };
}

}  // namespace ingot::frontend
