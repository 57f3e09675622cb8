#include <llvm/ADT/StringExtras.h>

#include "ir/builder.h"
#include "ir/node_parser.h"

namespace ingot {
namespace {

class OperatorParser : NodeParser {
 public:
  using NodeParser::NodeParser;

  Values expand(const char* start, Builder& b, const OperatorCall& call) {
    in_.go_to(start);
    sources_ = b.sources;
    symbol_suffix_ = cat("_", call.number);
    return located([&] { return operator_body(b.region(), call); });
  }

 private:
  Values operator_body(Region& region, const OperatorCall& call) {
    Settings left = call.attributes;
    while (in_.accept("attribute")) attribute(left);
    for (const auto& [name, setting] : left)
      require(call.optional.contains(name), "the node has the attribute '", name,
              "', which the operator does not take");
    for (const Value input : call.inputs) {
      require(in_.accept("input"), "the node has ", call.inputs.size(), " inputs, but the operator takes fewer");
      bind_input(input);
    }
    require(!in_.sees("input"), "the node has only ", call.inputs.size(), " inputs");
    while (!in_.at_end() && !in_.sees("output")) node(region);
    Values results;
    do {
      in_.expect("output");
      results.push_back(value());
      if (in_.sees("\"")) in_.string();
    } while (in_.sees("output"));
    while (!in_.at_end() && !in_.sees("operator")) data();
    if (!awaited_.empty()) fail("the data ", awaited_.begin()->first, " is missing");
    return results;
  }

  // An integer is also a symbol. So is each item of a list of them, as `$pads_0` and so on.
  void attribute(Settings& given) {
    const std::string name = symbol_name();
    const auto stated = given.extract(name.substr(1));
    require(stated || in_.sees("="), "the node has no attribute '", name.substr(1), "'");
    Tensor& value = settings_[name] = in_.accept("=") ? numbers() : Tensor();
    if (stated) {
      require(std::holds_alternative<Tensor>(stated.mapped()), "the attribute '", stated.key(), "' is not numbers");
      value = std::get<Tensor>(stated.mapped());
    }
    for (int64_t k = 0; is_integer(value.dtype()) && k < value.size(); ++k)
      symbols_[value.shape().empty() ? name : cat(name, "_", k)] = value.as_int(k);
  }

  // Sizes, `...` and the element type `T` get their meaning from the first input that has them.
  void bind_input(Value input) {
    require(input != nullptr, "the node leaves this input out");
    const char* start = in_.position();
    const std::string name = in_.word().str();
    in_.expect(":");
    if (in_.word() == "T" && !any_type_) any_type_ = input->dtype;
    const char* shape_start = in_.position();
    const llvm::StringRef written = llvm::StringRef(shape_start).split(']').first;
    auto size = input->shape.begin();
    for (const llvm::StringRef part : llvm::split(written.substr(1), ',')) {
      const llvm::StringRef word = part.trim();
      const int64_t count = word == "..." ? input->rank() - static_cast<int>(written.count(',')) : 1;
      if (count < 0 || count > input->shape.end() - size) break;
      if (word == "..." && !any_axes_) any_axes_ = Shape(size, size + count);
      if (word.starts_with("$")) symbols_.try_emplace(word.str(), *size);
      size += count;
    }
    in_.go_to(start);
    const auto axes = static_cast<int>(written.count(',')) + (written.trim() == "[" ? 0 : 1);
    require(
        (written.contains("...") ? input->rank() >= axes - 1 : input->rank() == axes) && declaration().second == *input,
        "the node gives ", *input, " for this input");
    values_[name] = input;
    if (in_.sees("\"")) in_.string();
  }
};

}  // namespace

Values expand_operator(llvm::StringRef text, llvm::StringRef file_name, size_t start, Builder& b,
                       const OperatorCall& call, const ExternMaker& make_extern) {
  return OperatorParser(text, file_name, make_extern).expand(text.data() + start, b, call);
}

}  // namespace ingot
