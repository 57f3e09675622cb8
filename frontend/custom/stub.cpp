#include "frontend/custom/stub.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "ir/text.h"

namespace ingot::frontend::custom {
namespace {

constexpr int64_t kMostInList = 8;

bool in_word(char c) { return llvm::isAlnum(c) || c == '_'; }

std::string function_name(llvm::StringRef op) {
  std::string name = op.substr(op.rfind('.') + 1).str();
  std::ranges::replace_if(name, std::not_fn(in_word), '_');
  const bool is_capitals = llvm::StringRef(name).upper() == name;
  return "run_" + (is_capitals ? llvm::StringRef(name).lower() : llvm::convertToSnakeFromCamelCase(name));
}

// A C++ keyword cannot be a parameter, so an attribute of such a name is only tested.
bool can_be_parameter(llvm::StringRef name) {
  static const Names keywords = {"and",      "auto",   "bool",     "case",  "char",  "class",  "const",
                                 "default",  "double", "else",     "float", "if",    "int",    "long",
                                 "new",      "not",    "operator", "or",    "short", "signed", "static",
                                 "template", "switch", "unsigned", "xor"};
  return !name.empty() && !llvm::isDigit(name[0]) && llvm::all_of(name, in_word) && !keywords.contains(name.str());
}

std::string type_of(const Setting& setting) {
  const auto* tensor = std::get_if<Tensor>(&setting);
  if (tensor == nullptr) return "const char*";
  const auto fits = [](int64_t value) { return value >= INT32_MIN && value <= INT32_MAX; };
  const char* element = is_float(tensor->dtype())               ? "float"
                        : llvm::all_of(tensor->as_ints(), fits) ? "int32_t"
                                                                : "int64_t";
  if (tensor->shape().empty()) return element;
  return cat(tensor->shape().size() == 1 && tensor->size() <= kMostInList ? "List<" : "Table<", element, ">");
}

class Writer {
 public:
  // One that is left out needs a default, and so it and all later ones go last.
  void add_input(const std::string& name, Value input) {
    if (input == nullptr) {
      optional_.emplace_back(cat("In<float> ", name, " = {}"), "left out");
      return;
    }
    std::vector<std::string> sizes;
    for (const IndexExpr& size : input->shape)
      named_.emplace_back(size, sizes.emplace_back(cat(name, "_", sizes.size())));
    inputs_.push_back(cat(name, "[", join(sizes), "]"));
    const std::string parameter = cat("In<", c_name_of(input->dtype), "> ", name, optional_.empty() ? "" : " = {}");
    (optional_.empty() ? parameters_ : optional_).emplace_back(parameter, cat(*input));
  }

  // A size is taken for the input's size that it equals, above all for that on the same axis.
  void add_output(const std::string& name, const Type& type) {
    std::vector<std::string> sizes;
    for (const IndexExpr& size : type.shape) {
      const auto is_same = [&](const auto& entry) { return entry.first == size; };
      const auto same = sizes.size() < named_.size() && is_same(named_[sizes.size()])
                            ? named_.begin() + std::ssize(sizes)
                            : std::ranges::find_if(named_, is_same);
      sizes.push_back(same != named_.end() ? same->second : cat(size.range().hi));
    }
    outputs_.push_back(cat(name, "[", join(sizes), "]"));
    add(cat("Out<", c_name_of(type.dtype), "> ", name), cat(type));
  }

  void add(const std::string& parameter, const std::string& example) { parameters_.emplace_back(parameter, example); }

  std::string rule(bool with_outputs) const { return join(inputs_) + (with_outputs ? " -> " + join(outputs_) : ""); }

  std::string parameters() const {
    auto all = parameters_;
    llvm::append_range(all, optional_);
    return join(all, "", [&](const auto& entry) {
      return cat("\n    ", entry.first, &entry == &all.back() ? ") {" : ",", "  // ", entry.second);
    });
  }

 private:
  std::vector<std::pair<IndexExpr, std::string>> named_;
  std::vector<std::string> inputs_, outputs_;
  std::vector<std::pair<std::string, std::string>> parameters_, optional_;
};

std::string abridged(const Setting& setting) {
  const std::string text = print_setting(setting);
  return text.size() <= 60 ? text : text.substr(0, 60) + "...";
}

}  // namespace

std::string write_stub(const Use& use, bool is_built_in, bool results_are_guessed) {
  Writer writer;
  std::vector<std::string> tests, offered;
  for (const auto& [k, input] : llvm::enumerate(use.inputs))
    writer.add_input(use.inputs.size() == 1 ? "x" : cat("x", k), input);
  for (const auto& [k, type] : llvm::enumerate(use.results))
    writer.add_output(use.results.size() == 1 ? "y" : cat("y", k), type);
  for (const auto& [name, setting] : use.attributes) {
    if (use.optional.contains(name)) {
      offered.push_back(cat("//   ", type_of(setting), " ", name, ": ", abridged(setting), "\n"));
    } else if (can_be_parameter(name)) {
      writer.add(cat(type_of(setting), " ", name), abridged(setting));
    } else {
      tests.push_back(cat(name, " == ", print_setting(setting)));
    }
  }
  std::string condition = join(tests, " && ");
  std::ranges::replace(condition, '"', '\'');
  std::string op = quote(use.op);
  std::erase(op, '\\');
  return cat("\n", offered.empty() ? "" : "// It may also take or test these, shown as this node has them:\n",
             join(offered, ""),
             results_are_guessed ? "// The outputs' types and shapes are a guess, after the first input.\n" : "",
             "INGOT_OP(", op, ")\n", "INGOT_SHAPES(\"", writer.rule(!is_built_in), "\")\n",
             tests.empty() ? "" : cat("INGOT_WHEN(", quote(condition), ")\n"), "void ", function_name(use.op), "(",
             writer.parameters(), "\n#warning \"", function_name(use.op), " is not written yet\"\n}\n");
}

}  // namespace ingot::frontend::custom
