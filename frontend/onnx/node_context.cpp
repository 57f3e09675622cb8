#include "frontend/onnx/node_context.h"

#include <algorithm>

#include "frontend/onnx/operator_table.h"

namespace ingot::frontend {

NodeContext::NodeContext(Importer& importer, const Scope& scope, const NodeDef& node, Data inputs,
                         AttributeMap attributes)
    : importer_(&importer),
      scope_(&scope),
      node_(&node),
      inputs_(std::move(inputs)),
      attributes_(std::move(attributes)) {}

bool NodeContext::has_input(int position) const {
  return position < input_count() && !std::holds_alternative<std::monostate>(inputs_[position]);
}

Datum NodeContext::datum(int position) {
  read_inputs_.insert(position);
  return position < input_count() ? inputs_[position] : Datum{};
}

Array NodeContext::input(int position) { return array(tensor_in(datum(position), cat("input ", position))); }

std::optional<Array> NodeContext::optional_input(int position) {
  return has_input(position) ? std::optional(input(position)) : std::nullopt;
}

Arrays NodeContext::inputs(int first) {
  Arrays arrays = {input(first)};
  for (int position = first + 1; position < input_count(); ++position) arrays.push_back(input(position));
  return arrays;
}

Values NodeContext::sequence(int position) {
  const Datum found = datum(position);
  require(!std::holds_alternative<Stack>(found), "the length of the sequence must be known at compile time");
  require(std::holds_alternative<Values>(found), "input ", position, " must be a sequence");
  return std::get<Values>(found);
}

void NodeContext::needs_constant(int position) {
  const Value value = input(position).value();
  importer_->needs_constant(cat("its input '", node_->inputs[position], "' must be known at compile time"), {value});
}

Tensor NodeContext::constant_input(int position) {
  std::optional<Tensor> tensor = integers().constant(input(position).value());
  if (!tensor) needs_constant(position);
  return *tensor;
}

Shape NodeContext::shape_input(int position) {
  std::optional<Shape> elements = integers().known(input(position).value());
  if (!elements) needs_constant(position);
  return *elements;
}

Ints NodeContext::ints_input(int position) {
  const Shape elements = shape_input(position);
  if (!is_static(elements)) needs_constant(position);
  return to_ints(elements);
}

void NodeContext::require_one_element(int position) {
  const Value value = input(position).value();
  require(element_count(value->shape) == 1, "input ", position, " is ", *value, ", but must have one element");
}

IndexExpr NodeContext::index_input(int position) {
  require_one_element(position);
  return shape_input(position)[0];
}

int64_t NodeContext::int_input(int position) {
  require_one_element(position);
  return constant_input(position).as_int();
}

double NodeContext::real_input(int position) {
  require_one_element(position);
  return constant_input(position).as_double();
}

std::optional<Ints> NodeContext::ints_argument(const std::string& name, int position, int64_t moved) {
  if (opset() < moved) return attribute<Ints>(name);
  return has_input(position) ? std::optional(ints_input(position)) : std::nullopt;
}

template <class T>
T NodeContext::attribute_or(const std::string& name, const std::optional<T>& fallback) {
  if (fallback) defaults_.emplace(name, *fallback);
  if (std::optional<T> value = attribute<T>(name)) return *value;
  if (!fallback) fail("attribute '", name, "' is missing");
  return *fallback;
}

int64_t NodeContext::integer(const std::string& name, std::optional<int64_t> fallback) {
  return attribute_or(name, fallback);
}

double NodeContext::real(const std::string& name, std::optional<double> fallback) {
  return attribute_or(name, fallback);
}

std::string NodeContext::text(const std::string& name, const std::optional<std::string>& fallback) {
  return attribute_or(name, fallback);
}

Ints NodeContext::ints(const std::string& name, const std::optional<Ints>& fallback) {
  return attribute_or(name, fallback);
}

DType NodeContext::dtype(const std::string& name, std::optional<DType> fallback) {
  if (fallback && integer(name, 0) == 0) return *fallback;
  return dtype_from_onnx(integer(name));
}

const GraphDef& NodeContext::graph(const std::string& name) {
  return *attribute_or<std::shared_ptr<const GraphDef>>(name, std::nullopt);
}

size_t NodeContext::position_of(const std::string& name, const Texts& choices) {
  const std::string chosen = text(name, choices.front());
  const auto found = std::ranges::find(choices, chosen);
  require(found != choices.end(), "attribute '", name, "' is '", chosen, "', but must be one of ", join(choices));
  return found - choices.begin();
}

Data NodeContext::call(const GraphDef& graph, const Data& inputs) const {
  return importer_->import_graph(graph, inputs, scope_->inner());
}

Data NodeContext::delegate(const Operator& other, int64_t opset, const Data& inputs,
                           const std::optional<AttributeMap>& attributes) {
  NodeDef node = *node_;
  node.inputs.resize(inputs.size());
  const Opsets opsets = {{node.domain, opset}};
  Scope scope = scope_->inner();
  scope.opsets = &opsets;
  NodeContext inner(*importer_, scope, node, inputs, attributes.value_or(attributes_));
  Data outputs = other.apply(inner);
  if (attributes) {
    inner.require_all_read();
  } else {
    read_attributes_.merge(inner.read_attributes_);
  }
  return outputs;
}

void NodeContext::require_all_read() const {
  for (const auto& [name, value] : attributes_) {
    require(read_attributes_.contains(name), "attribute '", name, "' is not supported in opset ", opset());
  }
  for (int position = 0; position < input_count(); ++position) {
    require(!has_input(position) || read_inputs_.contains(position), "its input ", position, ", '",
            node_->inputs[position], "', is not supported in opset ", opset());
  }
}

Data data_of(const Arrays& arrays) {
  Data data;
  for (const Array& array : arrays) data.emplace_back(array.value());
  return data;
}

}  // namespace ingot::frontend
