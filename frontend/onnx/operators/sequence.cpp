// Sequences and optionals. They leave no trace in the graph: a sequence is its tensors, or else a Stack.
#include "frontend/onnx/operator_table.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

/// The position that an input names, or `last` if it is left out.
int64_t position_in(NodeContext& node, int input, const Values& sequence, int64_t last) {
  const int64_t length = std::ssize(sequence);
  const int64_t position = node.has_input(input) ? node.int_input(input) : last;
  require(position >= -length && position <= last, "position ", position, " is outside a sequence of ", length);
  return position < 0 ? position + length : position;
}

/// The items of the first input, if its length is known only at run time.
std::optional<Array> stacked_items(NodeContext& node) {
  const Datum sequence = node.datum(0);
  const Stack* stack = std::get_if<Stack>(&sequence);
  return stack != nullptr ? std::optional(node.array(stack->items)) : std::nullopt;
}

Data sequence_empty(NodeContext& node) {
  node.ignore("dtype");  // The tensors that are inserted bring their own.
  return {Values{}};
}

Data sequence_at(NodeContext& node) {
  if (const std::optional<Array> items = stacked_items(node)) {
    return {take(*items, wrap_negative(node.input(1).reshape({}), items->size(0)), 0).value()};
  }
  const Values items = node.sequence(0);
  require(node.has_input(1), "the position is missing");
  const bool alike = !items.empty() && llvm::all_of(items, [&](Value item) { return Type(*item) == *items[0]; });
  if (alike && !node.integers().known(node.input(1).value())) {
    return {take(stack(node.input(1).with(items), 0), wrap_negative(node.input(1).reshape({}), std::ssize(items)), 0)
                .value()};
  }
  return {items[position_in(node, 1, items, std::ssize(items) - 1)]};
}

Data sequence_insert(NodeContext& node) {
  if (const std::optional<Array> items = stacked_items(node); items && !node.has_input(2)) {
    require(node.input(1).shape() == part(items->shape(), 1),
            "the items of a sequence of run-time length must be alike");
    return {Stack{concat({*items, node.input(1).unsqueeze(0)}, 0).value()}};
  }
  Values items = node.sequence(0);
  items.insert(items.begin() + position_in(node, 2, items, std::ssize(items)), node.input(1).value());
  return {items};
}

Data sequence_erase(NodeContext& node) {
  Values items = node.sequence(0);
  items.erase(items.begin() + position_in(node, 1, items, std::ssize(items) - 1));
  return {items};
}

Array sequence_length(NodeContext& node) {
  const std::optional<Array> items = stacked_items(node);
  return node.array(node.builder().index_tensor({items ? items->size(0) : std::ssize(node.sequence(0))})).reshape({});
}

Array concat_from_sequence(NodeContext& node) {
  if (const std::optional<Array> items = stacked_items(node)) {
    if (node.flag("new_axis")) return items->move_axis(0, node.axis(items->rank()));
    const int axis = node.axis(items->rank() - 1);
    return items->move_axis(0, axis).reshape(
        replaced(part(items->shape(), 1), axis, items->size(0) * items->size(axis + 1)));
  }
  const Values items = node.sequence(0);
  require(!items.empty(), "the sequence is empty");
  const Arrays parts = node.array(items[0]).with(items);
  const int rank = parts[0].rank();
  return node.flag("new_axis") ? stack(parts, node.axis(rank + 1)) : concat(parts, node.axis(rank));
}

Data split_to_sequence(NodeContext& node) {
  const Array x = node.input(0);
  const int axis = node.axis(x.rank(), 0);
  const bool drops_axis = !node.flag("keepdims", true) && !node.has_input(1);
  if (node.has_input(1) && node.input(1).rank() > 0) return {values_of(split(x, axis, to_shape(node.ints_input(1))))};
  const int64_t chunk = node.has_input(1) ? node.int_input(1) : 1;
  require(chunk > 0, "the size of a part is ", chunk);
  if (chunk == 1 && !x.size(axis).is_constant()) {
    return {Stack{(drops_axis ? x : x.unsqueeze(axis + 1)).move_axis(axis, 0).value()}};
  }
  const int64_t size = x.size(axis).constant();
  Arrays parts;
  for (int64_t start = 0; start < size; start += chunk) {
    parts.push_back(drops_axis ? x.pick(axis, start) : x.slice(axis, start, std::min(chunk, size - start)));
  }
  return {values_of(parts)};
}

Data sequence_map(NodeContext& node) {
  const GraphDef& body = node.graph("body");
  const size_t length = node.sequence(0).size();
  Data inputs;
  for (int position = 0; position < node.input_count(); ++position) inputs.push_back(node.datum(position));
  std::vector<Values> outputs(body.outputs.size());
  for (size_t item = 0; item < length; ++item) {
    Data arguments = inputs;
    for (Datum& argument : arguments) {
      if (const Values* items = std::get_if<Values>(&argument)) {
        require(items->size() == length, "the sequences differ in length");
        argument = Value{(*items)[item]};
      }
    }
    const Data results = node.call(body, arguments);
    for (size_t k = 0; k < results.size(); ++k) outputs[k].push_back(tensor_in(results[k], "an output of the body"));
  }
  return {outputs.begin(), outputs.end()};
}

Data optional(NodeContext& node) {
  node.ignore("type");  // Of the content that an empty optional lacks.
  return {node.datum(0)};
}

Data optional_get_element(NodeContext& node) {
  require(node.has_input(0), "the optional is empty");
  return {node.datum(0)};
}

Array optional_has_element(NodeContext& node) {
  return node.constant(Tensor::scalar(DType::Bool, std::holds_alternative<std::monostate>(node.datum(0)) ? 0 : 1));
}

}  // namespace

Operators sequence_operators() {
  return {
      {"ConcatFromSequence", 11, concat_from_sequence},
      {"Identity", 1, [](NodeContext& node) { return Data{node.datum(0)}; }},
      {"Optional", 15, optional},
      {"OptionalGetElement", 15, optional_get_element},
      {"OptionalHasElement", 15, optional_has_element},
      {"SequenceAt", 11, sequence_at},
      {"SequenceConstruct", 11, [](NodeContext& node) { return Data{values_of(node.inputs())}; }},
      {"SequenceEmpty", 11, sequence_empty},
      {"SequenceErase", 11, sequence_erase},
      {"SequenceInsert", 11, sequence_insert},
      {"SequenceLength", 11, sequence_length},
      {"SequenceMap", 17, sequence_map},
      {"SplitToSequence", 11, split_to_sequence},
  };
}

}  // namespace ingot::frontend
