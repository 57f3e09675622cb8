#include "frontend/custom/rules.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>

#include "ir/scanner.h"

namespace ingot::frontend::custom {
namespace {

using Compute = std::function<Fact(const Facts&)>;

constexpr const char* kAnyAxes = "...";
constexpr size_t kMaxLength = 4000;

IndexExpr as_index(const Fact& fact) {
  require(std::holds_alternative<IndexExpr>(fact), "an integer is needed");
  return std::get<IndexExpr>(fact);
}

int64_t as_known(const Fact& fact) {
  require(as_index(fact).is_constant(), "it depends on a size that is known only at run time");
  return as_index(fact).constant();
}

double as_real(const Fact& fact) {
  return std::holds_alternative<double>(fact) ? std::get<double>(fact) : static_cast<double>(as_known(fact));
}

// nnabla gives a list of one number as that number.
Shape as_list(const Fact& fact) {
  if (const auto* one = std::get_if<IndexExpr>(&fact)) return {*one};
  require(std::holds_alternative<Shape>(fact), "integers or a tensor are needed");
  return std::get<Shape>(fact);
}

bool has_real(const Fact& a, const Fact& b) {
  return std::holds_alternative<double>(a) || std::holds_alternative<double>(b);
}

// Models store reals as floats.
bool is_less(const Fact& a, const Fact& b) {
  if (has_real(a, b)) return static_cast<float>(as_real(a)) < static_cast<float>(as_real(b));
  const IndexExpr left = as_index(a), right = as_index(b);
  return at_most(left + 1, right) || (!at_most(right, left) && as_known(left - right) < 0);
}

bool is_equal(const Fact& a, const Fact& b) {
  if (std::holds_alternative<Shape>(a) || std::holds_alternative<Shape>(b))
    return std::ranges::equal(as_list(a), as_list(b), is_equal);
  if (std::holds_alternative<std::string>(a) || std::holds_alternative<std::string>(b)) return a == b;
  if (!has_real(a, b) && at_most(as_index(b) + 1, as_index(a))) return false;
  return !is_less(a, b) && !is_less(b, a);
}

IndexExpr divisor(const Fact& fact) {
  require(at_most(1, as_index(fact)), "it divides by ", as_index(fact));
  return as_index(fact);
}

Fact truth(bool holds) { return IndexExpr(holds ? 1 : 0); }

struct Infix {
  const char* token;
  Fact (*apply)(const Fact&, const Fact&);
};

// From the loosest to the tightest.
const auto& infixes() {
  static const std::vector<std::vector<Infix>> all = {
      {{"==", [](const Fact& a, const Fact& b) { return truth(is_equal(a, b)); }},
       {"!=", [](const Fact& a, const Fact& b) { return truth(!is_equal(a, b)); }},
       {"<=", [](const Fact& a, const Fact& b) { return truth(!is_less(b, a)); }},
       {">=", [](const Fact& a, const Fact& b) { return truth(!is_less(a, b)); }},
       {"<", [](const Fact& a, const Fact& b) { return truth(is_less(a, b)); }},
       {">", [](const Fact& a, const Fact& b) { return truth(is_less(b, a)); }}},
      {{"+", [](const Fact& a, const Fact& b) -> Fact { return as_index(a) + as_index(b); }},
       {"-", [](const Fact& a, const Fact& b) -> Fact { return as_index(a) - as_index(b); }}},
      {{"*",
        [](const Fact& a, const Fact& b) -> Fact {
          return has_real(a, b) ? Fact(as_real(a) * as_real(b)) : Fact(as_index(a) * as_index(b));
        }},
       {"/", [](const Fact& a, const Fact& b) -> Fact { return floor_div(as_index(a), divisor(b)); }},
       {"%", [](const Fact& a, const Fact& b) -> Fact { return mod(as_index(a), divisor(b)); }}}};
  return all;
}

using Arguments = std::vector<Fact>;
const auto& functions() {
  static const std::map<std::string, std::pair<size_t, Fact (*)(const Arguments&)>> all = {
      {"min", {2, [](const Arguments& x) -> Fact { return min(as_index(x[0]), as_index(x[1])); }}},
      {"max", {2, [](const Arguments& x) -> Fact { return max(as_index(x[0]), as_index(x[1])); }}},
      {"ceil_div", {2, [](const Arguments& x) -> Fact { return ceil_div(as_index(x[0]), divisor(x[1])); }}},
      {"floor",
       {1,
        [](const Arguments& x) -> Fact {
          return IndexExpr(Tensor::scalar(DType::I64, std::floor(as_real(x[0]))).as_int());
        }}},
      {"length", {1, [](const Arguments& x) -> Fact { return IndexExpr(std::ssize(as_list(x[0]))); }}},
      {"product", {1, [](const Arguments& x) -> Fact { return element_count(as_list(x[0])); }}}};
  return all;
}

Shape spliced(const std::vector<Formula>& items, const Facts& facts) {
  Shape shape;
  for (const Formula& item : items) {
    llvm::append_range(shape, as_list(item.value(facts)));
  }
  return shape;
}

class Parser {
 public:
  Parser(llvm::StringRef text, Names& mentioned) : text_(prepared(text)), in_(text_, ""), mentioned_(mentioned) {}

  ShapeRule shape_rule() {
    ShapeRule rule;
    if (!in_.sees("->")) separated(",", [&] { rule.inputs.push_back(pattern()); });
    if (in_.accept("->")) separated(",", [&] { rule.outputs.push_back(pattern()); });
    return finished(rule);
  }

  std::vector<Formula> condition() {
    const char* start = in_.position();
    std::vector<Formula> parts;
    separated("&&", [&] { parts.push_back(quoted([&] { return infix(0); })); });
    if (in_.at_end()) return parts;
    in_.go_to(start);
    return finished(std::vector{formula()});
  }

  std::map<std::string, Formula> options() {
    std::map<std::string, Formula> found;
    separated(",", [&] {
      const std::string name = in_.word().str();
      in_.expect("=");
      require(found.emplace(name, formula()).second, "'", name, "' is given twice");
    });
    return finished(found);
  }

 private:
  // Text goes in single quotes, since the whole rule is a C++ string.
  static std::string prepared(llvm::StringRef text) {
    require(text.size() <= kMaxLength, "it is longer than ", kMaxLength, " characters");
    std::string copy = text.str();
    std::ranges::replace(copy, '\'', '"');
    return copy;
  }

  template <class T>
  T finished(T parsed) const {
    require(in_.at_end(), "unexpected `", in_.position(), "`");
    return parsed;
  }

  void separated(llvm::StringRef separator, const std::function<void()>& item) {
    do item();
    while (in_.accept(separator));
  }

  std::vector<Formula> list(llvm::StringRef close) {
    std::vector<Formula> items;
    if (!in_.sees(close)) separated(",", [&] { items.push_back(formula()); });
    in_.expect(close);
    return items;
  }

  Pattern pattern() {
    Pattern made{in_.sees("[") ? "" : in_.word().str()};
    in_.expect("[");
    made.sizes = list("]");
    return made;
  }

  Formula quoted(const std::function<Compute()>& parse) {
    const char* start = in_.position();
    const Compute value = parse();
    return {llvm::StringRef(start, in_.position() - start).rtrim().str(), value};
  }

  Formula formula() {
    return quoted([&] { return choice(); });
  }

  Compute choice() {
    Compute test = logic(/*is_or=*/true);
    if (!in_.accept("?")) return test;
    const Compute if_true = choice();
    in_.expect(":");
    return [=, if_false = choice()](const Facts& facts) { return (as_known(test(facts)) ? if_true : if_false)(facts); };
  }

  Compute logic(bool is_or) {
    Compute left = is_or ? logic(false) : infix(0);
    if (!in_.accept(is_or ? "||" : "&&")) return left;
    return [=, right = logic(is_or)](const Facts& facts) {
      return (as_known(left(facts)) != 0) == is_or ? truth(is_or) : right(facts);
    };
  }

  Compute infix(size_t level) {
    if (level == infixes().size()) return prefix();
    for (Compute left = infix(level + 1);;) {
      const auto found = std::ranges::find_if(infixes()[level], [&](const Infix& op) { return in_.accept(op.token); });
      if (found == infixes()[level].end()) return left;
      left = [left, apply = found->apply, right = infix(level + 1)](const Facts& facts) {
        const Fact first = left(facts);
        return apply(first, right(facts));
      };
    }
  }

  Compute prefix() {
    if (in_.accept("!")) return [x = prefix()](const Facts& facts) { return truth(as_known(x(facts)) == 0); };
    if (in_.accept("-")) {
      return [x = prefix()](const Facts& facts) {
        const Fact fact = x(facts);
        return std::holds_alternative<double>(fact) ? Fact(-as_real(fact)) : Fact(-as_index(fact));
      };
    }
    Compute whole = primary();
    if (!in_.accept("[")) return whole;
    const Compute position = choice();
    in_.expect("]");
    return [=](const Facts& facts) -> Fact {
      const Shape items = as_list(whole(facts));
      const int64_t k = as_known(position(facts));
      require(k >= -std::ssize(items) && k < std::ssize(items), "[", join(items), "] has no item ", k);
      return items[k < 0 ? k + std::ssize(items) : k];
    };
  }

  Fact literal() {
    if (in_.sees("\"")) return in_.string();
    const llvm::StringRef digits =
        llvm::StringRef(in_.position()).take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
    if (!digits.contains('.')) return IndexExpr(in_.integer());
    double value = 0;
    require(llvm::to_float(digits, value), "`", digits, "` is no number");
    in_.expect(digits);
    return value;
  }

  Compute call(const std::string& name) {
    require(functions().contains(name), "there is no function `", name, "`; there are ",
            join(functions(), ", ", [](const auto& entry) { return entry.first; }));
    const std::vector<Formula> operands = list(")");
    require(operands.size() == functions().at(name).first, "`", name, "` takes ", functions().at(name).first,
            " arguments");
    return [=](const Facts& facts) {
      Arguments arguments;
      for (const Formula& operand : operands) arguments.push_back(operand.value(facts));
      return functions().at(name).second(arguments);
    };
  }

  Compute primary() {
    if (in_.sees_digit() || in_.sees("\"")) return [fact = literal()](const Facts&) { return fact; };
    if (in_.accept("[")) return [items = list("]")](const Facts& facts) -> Fact { return spliced(items, facts); };
    if (in_.accept("(")) {
      Compute inner = choice();
      in_.expect(")");
      return inner;
    }
    const std::string name = in_.accept(kAnyAxes) ? kAnyAxes : in_.word().str();
    if (in_.accept("(")) return call(name);
    mentioned_.insert(name);
    return [name](const Facts& facts) {
      require(facts.contains(name), "'", name, "' is neither a size nor an attribute of the node");
      return facts.at(name);
    };
  }

  const std::string text_;
  Scanner in_;
  Names& mentioned_;
};

bool is_name(llvm::StringRef text) {
  return !llvm::isDigit(text[0]) && llvm::all_of(text, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

std::string print_pattern(const Pattern& pattern) {
  return cat(pattern.tensor, "[", join(pattern.sizes, ", ", std::mem_fn(&Formula::text)), "]");
}

// Calls `visit` with each size of the pattern and the part of the shape that it stands for. False for a wrong rank.
bool match(const Pattern& pattern, const Shape& shape, const std::function<void(const Formula&, const Fact&)>& visit) {
  const auto open = std::ranges::count(pattern.sizes, kAnyAxes, &Formula::text);
  const int64_t spare = std::ssize(shape) - (std::ssize(pattern.sizes) - open);
  if (open == 1 ? spare < 0 : spare != 0) return false;
  auto next = shape.begin();
  for (const Formula& size : pattern.sizes) {
    const bool is_open = size.text == kAnyAxes;
    if (size.text != "_") visit(size, is_open ? Fact(Shape(next, next + spare)) : Fact(*next));
    next += is_open ? spare : 1;
  }
  return true;
}

}  // namespace

IndexExpr Formula::index(const Facts& facts) const {
  try {
    return as_index(value(facts));
  } catch (const Error& error) {
    fail("in `", text, "`, ", error.what());
  }
}

Shape Pattern::shape(const Facts& facts) const {
  try {
    return spliced(sizes, facts);
  } catch (const Error& error) {
    fail("in `", print_pattern(*this), "`, ", error.what());
  }
}

void ShapeRule::bind(Facts& facts) const {
  std::vector<Pattern> present = inputs;
  std::erase_if(present, [&](const Pattern& pattern) { return !facts.contains(pattern.tensor); });
  const auto mismatch = [&](const Pattern& pattern) {
    return cat("it takes ", print_pattern(pattern), ", but the node gives [", join(as_list(facts.at(pattern.tensor))),
               "]");
  };
  for (const Pattern& pattern : present) {
    const auto name = [&](const Formula& size, const Fact& given) {
      if (size.text == kAnyAxes || is_name(size.text)) facts.emplace(size.text, given);
    };
    require(match(pattern, as_list(facts.at(pattern.tensor)), name), mismatch(pattern));
  }
  for (const Pattern& pattern : present) {
    match(pattern, as_list(facts.at(pattern.tensor)), [&](const Formula& size, const Fact& given) {
      const Shape wanted = Pattern{pattern.tensor, {size}}.shape(facts);
      require(wanted == as_list(given), mismatch(pattern),
              join(wanted) == size.text ? "" : cat(", and ", size.text, " is ", join(wanted)));
    });
  }
}

ShapeRule parse_shape_rule(llvm::StringRef text, Names& mentioned) { return Parser(text, mentioned).shape_rule(); }

std::vector<Formula> parse_condition(llvm::StringRef text, Names& mentioned) {
  return Parser(text, mentioned).condition();
}

std::map<std::string, Formula> parse_options(llvm::StringRef text, Names& mentioned) {
  return Parser(text, mentioned).options();
}

std::optional<Fact> fact_of(const Setting& setting) {
  const auto* tensor = std::get_if<Tensor>(&setting);
  if (tensor == nullptr) return std::get<std::string>(setting);
  if (tensor->shape().empty())
    return is_float(tensor->dtype()) ? Fact(tensor->as_double()) : Fact(IndexExpr(tensor->as_int()));
  return is_float(tensor->dtype()) ? std::nullopt : std::optional<Fact>(to_shape(tensor->as_ints()));
}

}  // namespace ingot::frontend::custom
