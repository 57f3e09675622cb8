#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>

#include <algorithm>
#include <array>

#include "ir/extern.h"
#include "ir/listing.h"
#include "ir/text.h"

namespace ingot {
namespace {

constexpr int64_t kMaxInlineElements = 16;

// The common kinds of view go by the names that readers know them by.
const char* view_name(const Node& node) {
  const Access& access = node.accesses[0];
  const Shape &from = node.inputs[0]->shape, &to = node.result()->shape, axes = axes_of(to);
  if (!access.guard.empty()) return "view";
  bool slice = from.size() == to.size();
  for (size_t k = 0; slice && k < to.size(); ++k) {
    const Names names = access.index[k].axes();
    slice = axes[k].is_constant() ? names.empty()
                                  : names == Names{axes[k].name()} && access.index[k].stride(axes[k].name());
  }
  if (slice) return "slice";
  if (element_count(from) != element_count(to)) return "view";
  if (flatten(access.index, from) == flatten(axes, to)) return "reshape";
  return std::ranges::is_permutation(access.index, axes) ? "transpose" : "view";
}

std::string port(const Graph& graph, const std::string& name, bool is_output) {
  std::string text = quote(name);
  if (const auto found = graph.quantization.find(name, is_output)) {
    text += cat(" scale ", print_element(Tensor::scalar(DType::F32, found->scale)), " zero ", found->zero_point);
  }
  if (const auto found = graph.streams.find(name, is_output)) {
    text += cat(" streams ", found->axis, " delay ", found->delay);
  }
  return text;
}

class Printer {
 public:
  std::vector<Passage> list(const Graph& graph, const std::function<size_t(Value)>& number) {
    listing_ = number;
    const std::string text = print(graph);
    std::vector<Passage> lines;
    for (const llvm::StringRef line : llvm::split(llvm::StringRef(text).rtrim(), '\n')) {
      lines.push_back({line.str()});
      const auto start = starts_.find(line.data() - text.data());
      if (start == starts_.end()) continue;
      lines.back().kind = start->second->op == Op::Const ? Passage::Kind::Constant : Passage::Kind::Node;
      lines.back().sources = start->second->sources;
    }
    return lines;
  }

  std::string print(const Graph& graph) {
    text_ = "ingot-ir 1\n";
    for (const Size& size : graph.sizes) {
      text_ += cat("size ", size.symbol, " in ", size.range.lo, "..", size.range.hi, " ", quote(size.name), "\n");
    }
    for (size_t k = 0; k < graph.input_names.size(); ++k) {
      text_ += cat("input ", define(graph.body.arguments[k].get()), " ",
                   port(graph, graph.input_names[k], /*is_output=*/false), "\n");
    }
    print_nodes(graph.body, "");
    for (size_t k = 0; k < graph.output_names.size(); ++k) {
      text_ += cat("output ", name(graph.body.results[k]), " ", port(graph, graph.output_names[k], /*is_output=*/true));
      if (const auto found = graph.labels.find(graph.output_names[k]); found != graph.labels.end()) {
        text_ +=
            cat(found->second.of_columns ? " columns [" : " labels [", join(found->second.names, ", ", quote), "]");
      }
      text_ += "\n";
    }
    for (const State& state : graph.states) print_state(state);
    for (size_t k = 0; k < data_.size(); ++k) text_ += cat("data @", k, " \"", llvm::encodeBase64(data_[k]), "\"\n");
    return std::move(text_);
  }

 private:
  std::string name(Value value) const { return cat("%", numbers_.at(value)); }

  std::string names(const Values& values) const {
    return join(values, ", ", [&](Value value) { return name(value); });
  }

  std::string define(Value value) {
    numbers_.emplace(value, listing_ ? listing_(value) : numbers_.size());
    return cat(name(value), ": ", *value);
  }

  std::string define_all(const std::vector<std::unique_ptr<ValueDef>>& values) {
    return join(values, ", ", [&](const auto& value) { return define(value.get()); });
  }

  std::string operands(const Node& node) const {
    std::vector<std::string> parts;
    for (size_t k = 0; k < node.inputs.size(); ++k) {
      parts.push_back(name(node.inputs[k]) + (k < node.accesses.size() ? cat(node.accesses[k]) : ""));
    }
    return join(parts);
  }

  std::string elements(const Tensor& tensor) {
    // Text would lose a NaN's payload.
    bool exact = tensor.size() <= kMaxInlineElements;
    std::vector<std::string> parts;
    for (int64_t k = 0; exact && k < tensor.size(); ++k) {
      exact = parse_element(tensor.dtype(), parts.emplace_back(print_element(tensor, k))) == tensor.element(k);
    }
    if (exact) return cat("[", join(parts), "]");
    if (listing_) return "[...]";
    data_.push_back(tensor.bytes());
    return cat("@", data_.size() - 1);
  }

  std::string fill(const Tensor& scalar) {
    const std::string text = elements(scalar);
    return text.starts_with('[') ? text.substr(1, text.size() - 2) : text;
  }

  std::string operation(const Node& node) {
    const std::string op = keyword_of(node), over = cat(" over [", join(node.extents), "] ");
    switch (node.op) {
      case Op::Const: return cat(op, " ", elements(node.tensor));
      case Op::Iota: return cat(op, " ", node.indices[0]);
      case Op::Symbol:
        return cat(op, " ", node.symbol, " in ", node.range.lo, "..", node.range.hi, " = ", operands(node));
      case Op::View:
        return cat(op, " ", operands(node), node.accesses[0].guard.empty() ? "" : " else " + fill(node.tensor));
      case Op::Roll: return cat(op, " ", operands(node), " by [", join(node.indices), "]");
      case Op::Concat: return cat(op, " ", operands(node), " along ", node.axis);
      case Op::Reduce:
      case Op::Scatter: return cat(op, " ", info(node.scalar).name, over, operands(node));
      case Op::Contract:
      case Op::Gather: return cat(op, over, operands(node));
      case Op::Cumulate: return cat(op, " ", info(node.scalar).name, " ", operands(node), " along ", node.axis);
      case Op::Sort: return cat(op, " ", info(node.scalar).name, " ", operands(node));
      case Op::Extern:
        return cat(op, " ", quote(node.callee->function), " (", operands(node), ")", node.callee->attributes);
      case Op::Map:
      case Op::If: return cat(op, " ", operands(node));
      case Op::Loop: break;
    }
    return cat(op, " ", node.symbol, " to ", node.extents[0], node.conditional ? " while" : "", " (", operands(node),
               ")");
  }

  void print_state(const State& state) {
    text_ += cat("state ", quote(state.input), " = ", quote(state.output));
    if (state.form != State::Form::Plain) text_ += cat(" ", name_of(state.form));
    if (!state.part_of.empty()) text_ += " of " + quote(state.part_of);
    if (state.start != Tensor(state.start.dtype(), {}))
      text_ += cat(" start [", join(state.start.shape()), "] ", elements(state.start));
    text_ += "\n";
  }

  void print_region(const Region& region, const std::string& indent) {
    text_ += region.arguments.empty() ? " {\n" : cat(" { |", define_all(region.arguments), "|\n");
    print_nodes(region, indent + "  ");
    text_ += cat(indent, "  yield (", names(region.results), ")\n", indent, "}");
  }

  void print_nodes(const Region& region, const std::string& indent) {
    for (const auto& node : region.nodes) {
      if (listing_) starts_[text_.size()] = node.get();
      text_ += indent + (node->results.empty() ? "" : define_all(node->results) + " = ");
      text_ += operation(*node);
      if (node->ties != Ties::Share) text_ += cat(" ties ", name_of(node->ties));
      if (!node->sources.empty()) text_ += " from " + join(node->sources, ", ", quote);
      for (const Region& inner : node->regions) print_region(inner, indent);
      text_ += "\n";
    }
  }

  std::string text_;
  std::unordered_map<Value, size_t> numbers_;
  std::vector<llvm::StringRef> data_;
  std::function<size_t(Value)> listing_;  // Gives the numbers, if the text is for `list`.
  std::unordered_map<size_t, const Node*> starts_;
};

}  // namespace

const char* name_of(Ties ties) {
  constexpr std::array kNames = {"share", "first", "last", "none"};
  return kNames[static_cast<size_t>(ties)];
}

std::string quote(llvm::StringRef name) {
  std::string text = "\"";
  for (const char c : name) {
    text += llvm::isPrint(c) && c != '"' && c != '\\' ? std::string(1, c) : "\\" + llvm::toHex(llvm::StringRef(&c, 1));
  }
  return text + '"';
}

std::string keyword_of(const Node& node) {
  return node.op == Op::View ? view_name(node) : node.op == Op::Map ? info(node.scalar).name : name_of(node.op);
}

std::string print_graph(const Graph& graph) { return Printer().print(graph); }

std::vector<Passage> list_graph(const Graph& graph, const std::function<size_t(Value)>& number) {
  return Printer().list(graph, number);
}

}  // namespace ingot
