#include "frontend/custom/stub.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "ir/readable.h"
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

bool is_word(llvm::StringRef name) { return !name.empty() && !llvm::isDigit(name[0]) && llvm::all_of(name, in_word); }

// The stub's tensors and their sizes go by these.
bool is_taken(llvm::StringRef name) { return llvm::Regex("^[xy][0-9]*(_[0-9]+)?$").match(name); }

// An attribute whose name is a keyword, a type or the compiler's own is only tested.
bool can_be_parameter(llvm::StringRef name) {
  static const llvm::Regex reserved(
      "^(_.*|INGOT_.*|.*_t|.*_cast|co_.*|U?INT.*|SIZE_MAX|NULL|In|Out|List|Table|alignas|alignof|and|and_eq|asm|auto|"
      "bitand|bitor|bool|break|case|catch|char|class|compl|concept|const|consteval|constexpr|constinit|continue|"
      "decltype|default|delete|do|double|else|enum|explicit|export|extern|false|float|for|friend|goto|if|inline|int|"
      "linux|long|mutable|namespace|new|noexcept|not|not_eq|nullptr|operator|or|or_eq|private|protected|public|"
      "register|requires|return|short|signed|sizeof|static|static_assert|struct|switch|template|this|thread_local|"
      "throw|true|try|typedef|typeid|typename|typeof|union|unix|unsigned|using|virtual|void|volatile|while|xor|xor_eq)"
      "$");
  return !reserved.match(name);
}

// An annotation takes no numeric escapes. A question mark might start a trigraph.
std::string string_literal(llvm::StringRef bytes) {
  const auto escaped = [](char c) { return c == '\n' ? "\\n" : cat(c == '"' || c == '\\' || c == '?' ? "\\" : "", c); };
  return cat('"', join(printable(bytes), "", escaped), '"');
}

// In a rule, text goes in single quotes.
std::string as_test(const std::string& name, const Setting& setting) {
  std::string value = join(llvm::split(print_setting(setting), '\''), "\\27");
  std::ranges::replace(value, '"', '\'');
  return cat(name, " == ", value);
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
  std::vector<std::string> tests, offered, nameless;
  for (const auto& [k, input] : llvm::enumerate(use.inputs))
    writer.add_input(use.inputs.size() == 1 ? "x" : cat("x", k), input);
  for (const auto& [k, type] : llvm::enumerate(use.results))
    writer.add_output(use.results.size() == 1 ? "y" : cat("y", k), type);
  for (const auto& [name, setting] : use.attributes) {
    if (!is_word(name) || is_taken(name)) {
      nameless.push_back(cat("// No parameter can take the attribute ", quote(name), ".\n"));
    } else if (use.optional.contains(name)) {
      offered.push_back(cat("//   ", type_of(setting), " ", name, ": ", abridged(setting), "\n"));
    } else if (can_be_parameter(name)) {
      writer.add(cat(type_of(setting), " ", name), abridged(setting));
    } else {
      tests.push_back(as_test(name, setting));
    }
  }
  return cat("\n", join(nameless, ""),
             offered.empty() ? "" : "// It may also take or test these, shown as this node has them:\n",
             join(offered, ""),
             results_are_guessed ? "// The outputs' types and shapes are a guess, after the first input.\n" : "",
             "INGOT_OP(", string_literal(use.op), ")\n", "INGOT_SHAPES(\"", writer.rule(!is_built_in), "\")\n",
             tests.empty() ? "" : cat("INGOT_WHEN(", string_literal(join(tests, " && ")), ")\n"), "void ",
             function_name(use.op), "(", writer.parameters(), "\n#warning \"", function_name(use.op),
             " is not written yet\"\n}\n");
}

}  // namespace ingot::frontend::custom
