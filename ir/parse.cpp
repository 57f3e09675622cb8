#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/builder.h"
#include "ir/operator_text.h"
#include "ir/scanner.h"
#include "ir/text.h"
#include "ir/verify.h"

namespace ingot {
namespace {

constexpr int kMaxNesting = 200;

class Parser {
 public:
  Parser(llvm::StringRef text, llvm::StringRef file_name, ExternMaker make_extern = {})
      : in_(text, file_name), make_extern_(std::move(make_extern)) {}

  Graph parse() {
    return located([&] { return graph(); });
  }

  Values expand(const char* start, Builder& b, const OperatorCall& call) {
    in_.go_to(start);
    sources_ = b.sources;
    symbol_suffix_ = cat("_", call.number);
    return located([&] { return operator_body(b.region(), call); });
  }

 private:
  template <class Parse>
  std::invoke_result_t<Parse> located(const Parse& parse) {
    try {
      return parse();
    } catch (const Error& error) {
      fail(in_.describe(in_.position(), error.what()));
    }
  }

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

  Tensor numbers() {
    std::vector<llvm::StringRef> items;
    const bool is_list = in_.sees("[");
    const auto item = [&] { items.push_back(in_.element()); };
    is_list ? list("[", "]", item) : item();
    const bool whole =
        std::ranges::all_of(items, [](auto text) { return parse_element(DType::I64, text).has_value(); });
    std::string bytes;
    for (const llvm::StringRef text : items) bytes += element(whole ? DType::I64 : DType::F64, text).bytes();
    return Tensor::from_bytes(whole ? DType::I64 : DType::F64, is_list ? Ints{std::ssize(items)} : Ints{}, bytes);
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

  Values call_extern(Region& into, const std::vector<Type>& types) {
    OperatorCall call;
    const std::string name = in_.string();
    list("(", ")", [&] { call.inputs.push_back(value()); });
    for (bool more = in_.accept("with"); more; more = in_.accept(",")) {
      Setting& setting = call.attributes[in_.word().str()];
      setting = in_.sees("\"") ? Setting(in_.string()) : Setting(numbers());
    }
    Builder b(into);
    b.sources = sources();
    require(make_extern_ != nullptr, "`extern` needs the file that defines ", name, "; give it with --ops");
    return make_extern_(b, name, call, types);
  }

  std::vector<std::string> sources() {
    std::vector<std::string> names = sources_;
    for (bool more = in_.accept("from"); more; more = in_.accept(",")) names.push_back(in_.string());
    return names;
  }

  Graph graph() {
    Graph graph;
    in_.expect("ingot-ir");
    require(in_.integer() == 1, "this Ingot reads version 1 of the IR");
    while (in_.accept("size")) {
      Size& size = graph.sizes.emplace_back(Size{.symbol = symbol_name()});
      size.range = range(size.symbol);
      size.name = in_.string();
    }
    while (in_.accept("input")) {
      argument(graph.body);
      graph.input_names.push_back(port(graph, /*is_output=*/false));
    }
    while (!in_.at_end() && !in_.sees("output")) node(graph.body);
    do {
      in_.expect("output");
      graph.body.results.push_back(value());
      graph.output_names.push_back(port(graph, /*is_output=*/true));
      if (const bool of_columns = in_.accept("columns"); of_columns || in_.accept("labels")) {
        Labels& labels = graph.labels[graph.output_names.back()] = {.of_columns = of_columns};
        list("[", "]", [&] { labels.names.push_back(in_.string()); });
      }
    } while (in_.sees("output"));
    while (in_.accept("state")) graph.states.push_back(state(graph));
    while (!in_.at_end()) data();
    if (!awaited_.empty()) fail("the data ", awaited_.begin()->first, " is missing");
    verify(graph);
    return graph;
  }

  std::string port(Graph& graph, bool is_output) {
    std::string name = in_.string();
    if (in_.accept("scale")) {
      const auto scale = static_cast<float>(element(DType::F32).as_double());
      in_.expect("zero");
      graph.quantization.side(is_output)[name] = {scale, in_.integer()};
    }
    if (in_.accept("streams")) {
      Stream& stream = graph.streams.side(is_output)[name];
      stream.axis = axis();
      in_.expect("delay");
      stream.delay = in_.integer();
    }
    return name;
  }

  int axis() { return static_cast<int>(std::clamp<int64_t>(in_.integer(), -1, kMaxRank)); }

  State state(const Graph& graph) {
    using enum State::Form;
    State state{in_.string()};
    in_.expect("=");
    state.output = in_.string();
    for (const State::Form form : {Ring, Position, Cache, Length}) {
      if (in_.accept(name_of(form))) state.form = form;
    }
    if (in_.accept("of")) state.part_of = in_.string();
    const DType dtype = graph.input(state.input)->dtype;
    state.start = in_.accept("start") ? constant({dtype, indices()}) : Tensor(dtype, {});
    return state;
  }

  void data() {
    in_.expect("data");
    const auto awaited = awaited_.extract(in_.word().str());
    require(!awaited.empty(), "no constant needs this data");
    std::vector<char> bytes;
    if (llvm::Error error = llvm::decodeBase64(in_.string(), bytes)) fail(llvm::toString(std::move(error)));
    Tensor tensor = awaited.mapped();
    const Tensor read = Tensor::from_bytes(tensor.dtype(), tensor.shape(), {bytes.data(), bytes.size()});
    std::ranges::copy(read.bytes(), tensor.mutable_data());
  }

  template <class Item>
  void list(llvm::StringRef open, llvm::StringRef close, Item item) {
    in_.expect(open);
    if (in_.accept(close)) return;
    do item();
    while (in_.accept(","));
    in_.expect(close);
  }

  [[nodiscard]] llvm::SaveAndRestore<int> nest() {
    require(depth_ < kMaxNesting, "this is nested too deeply");
    return {depth_, depth_ + 1};
  }

  IndexExpr call(IndexExpr (*function)(const IndexExpr&, const IndexExpr&)) {
    const Shape sides = indices("(", ")");
    require(sides.size() == 2, "expected two arguments");
    return function(sides[0], sides[1]);
  }

  IndexExpr factor() {
    const auto nested = nest();
    if (in_.accept("-")) return -factor();
    if (in_.sees_digit()) return in_.integer();
    if (in_.accept("div")) return call(floor_div);
    if (in_.accept("mod")) return call(mod);
    if (in_.accept("min")) return call(min);
    if (in_.accept("max")) return call(max);
    if (in_.accept("(")) {
      IndexExpr inner = index();
      in_.expect(")");
      return inner;
    }
    const std::string name = in_.word().str();
    const Bindings& known = is_symbol(name) ? symbols_ : axes_;
    require(known.contains(name), name, " is not defined here");
    return known.at(name);
  }

  IndexExpr product() {
    IndexExpr result = factor();
    while (in_.accept("*")) result = result * factor();
    return result;
  }

  IndexExpr index() {
    IndexExpr sum = product();
    while (in_.accept("+") || in_.sees("-")) sum = sum + product();
    return sum;
  }

  Shape indices(llvm::StringRef open = "[", llvm::StringRef close = "]") {
    Shape shape;
    list(open, close, [&] {
      if (!any_axes_ || !in_.accept("...")) return shape.push_back(index());
      shape.insert(shape.end(), any_axes_->begin(), any_axes_->end());
    });
    return shape;
  }

  Access access() {
    Access access;
    in_.expect("[");
    while (!in_.sees("]") && !in_.sees("if")) {
      if (!access.index.empty()) in_.expect(",");
      access.index.push_back(index());
    }
    for (bool more = in_.accept("if"); more; more = in_.accept(",")) {
      const IndexExpr left = index();
      in_.expect(">=");
      access.keep_if(left - index());
    }
    in_.expect("]");
    return access;
  }

  std::pair<std::string, Type> declaration() {
    require(in_.sees("%"), "expected a value, such as %0");
    const std::string name = in_.word().str();
    require(!values_.contains(name), name, " is defined twice");
    in_.expect(":");
    const std::optional<DType> dtype = any_type_ && in_.accept("T") ? any_type_ : dtype_named(in_.word());
    if (!dtype) fail("expected an element type, such as f32");
    return {name, {*dtype, indices()}};
  }

  void argument(Region& region) {
    const auto [name, type] = declaration();
    values_[name] = region.add_argument(type);
  }

  Value value() {
    const std::string name = in_.word().str();
    require(values_.contains(name), name, " is not defined here");
    return values_.at(name);
  }

  Tensor element(DType dtype) { return element(dtype, in_.element()); }

  static Tensor element(DType dtype, llvm::StringRef text) {
    const std::optional<Tensor> parsed = parse_element(dtype, text);
    if (!parsed) fail("`", text, "` is no ", dtype);
    return *parsed;
  }

  Tensor constant(const Type& type) {
    if (in_.sees("$")) {
      const std::string name = symbol_name();
      require(settings_.contains(name), name, " is no attribute");
      return cast_elements(settings_.at(name), type.dtype);
    }
    if (in_.sees("@")) {
      const auto [entry, added] = awaited_.try_emplace(in_.word().str(), type.dtype, to_ints(type.shape));
      return entry->second;
    }
    std::string bytes;
    list("[", "]", [&] { bytes += element(type.dtype).bytes(); });
    return Tensor::from_bytes(type.dtype, to_ints(type.shape), bytes);
  }

  ScalarOp scalar_op(llvm::StringRef name) {
    const std::optional<ScalarOp> op = scalar_op_named(name);
    if (!op) fail("unknown operation `", name, "`");
    return *op;
  }

  void operands(Node& node) {
    do {
      node.inputs.push_back(value());
      if (in_.sees("[")) node.accesses.push_back(access());
    } while (in_.accept(","));
  }

  // A scatter's access comes before the updates that its axes range over, so they are looked up first.
  Shape scatter_domain() {
    const char* start = in_.position();
    value();
    while (!in_.accept("]")) {
      if (!std::ranges::any_of(llvm::StringRef("[(),*+-"), [&](char c) { return in_.accept({&c, 1}); })) in_.word();
    }
    in_.expect(",");
    Shape domain = value()->shape;
    in_.go_to(start);
    return domain;
  }

  void over(Node& node) {
    if (node.op == Op::Reduce || node.op == Op::Scatter) node.scalar = scalar_op(in_.word());
    in_.expect("over");
    node.extents = indices();
    if (node.op == Op::Scatter) axes_ = bind('i', axes_of(scatter_domain()));
    const bool reduces = node.op == Op::Reduce || node.op == Op::Contract;
    axes_ = reduces ? bind('r', reduction_axes_of(node.extents), axes_) : bind('g', subscripts_of(node.extents), axes_);
    operands(node);
  }

  std::string symbol_name() {
    require(in_.sees("$"), "expected a symbol, such as $0");
    return in_.word().str();
  }

  Interval range(const std::string& symbol) {
    in_.expect("in");
    Interval range{in_.integer()};
    in_.expect("..");
    range.hi = in_.integer();
    symbols_[symbol] = IndexExpr::variable(symbol + symbol_suffix_, range);
    return range;
  }

  void symbol(Node& node) {
    const std::string name = symbol_name();
    node.symbol = name + symbol_suffix_;
    if (node.op == Op::Loop) {
      in_.expect("to");
      node.extents = {index()};
      node.conditional = in_.accept("while");
      list("(", ")", [&] { node.inputs.push_back(value()); });
      symbols_[name] = counter(node.symbol, node.extents[0]);
      return;
    }
    node.range = range(name);
    in_.expect("=");
    operands(node);
  }

  void operation(Node& node) {
    const llvm::StringRef name = in_.word();
    if (name == "slice" || name == "reshape" || name == "transpose") {
      node.op = Op::View;
      return;
    }
    for (auto op = Op::Const; op <= Op::Loop; op = static_cast<Op>(static_cast<int>(op) + 1)) {
      node.op = op;
      if (op != Op::Map && name == name_of(op)) return;
    }
    node.op = Op::Map;
    node.scalar = scalar_op(name);
  }

  void attributes(Node& node, const Type& type) {
    axes_.clear();
    if (node.op != Op::Roll && node.op != Op::Loop) axes_ = bind('i', axes_of(type.shape));
    switch (node.op) {
      case Op::Const: node.tensor = constant(type); return;
      case Op::Iota: node.indices = {index()}; return;
      case Op::Symbol:
      case Op::Loop: return symbol(node);
      case Op::Reduce:
      case Op::Contract:
      case Op::Gather:
      case Op::Scatter: return over(node);
      case Op::Cumulate:
      case Op::Sort: node.scalar = scalar_op(in_.word()); [[fallthrough]];
      default: operands(node);
    }
    if (node.op == Op::View) node.tensor = in_.accept("else") ? element(type.dtype) : Tensor(type.dtype, {});
    if (node.op == Op::Roll && in_.accept("by")) node.indices = indices();
    if (node.op == Op::Concat || node.op == Op::Cumulate) {
      in_.expect("along");
      node.axis = axis();
    }
  }

  Ties ties(const Node& node) {
    require(
        (node.op == Op::Map || node.op == Op::Reduce) && (node.scalar == ScalarOp::Min || node.scalar == ScalarOp::Max),
        "only `min` and `max` have ties");
    for (const Ties each : {Ties::First, Ties::Last, Ties::None}) {
      if (in_.accept(name_of(each))) return each;
    }
    fail("expected `first`, `last` or `none`");
  }

  Region region() {
    const auto nested = nest();
    const llvm::SaveAndRestore outer_values(values_);
    Region region;
    if (in_.sees("|")) list("|", "|", [&] { argument(region); });
    while (!in_.accept("yield")) node(region);
    list("(", ")", [&] { region.results.push_back(value()); });
    in_.expect("}");
    return region;
  }

  void node(Region& into) {
    const char* start = in_.position();
    std::vector<std::string> names;
    std::vector<Type> types;
    while (in_.sees("%")) {
      std::tie(names.emplace_back(), types.emplace_back()) = declaration();
      if (!in_.accept(",")) in_.expect("=");
    }
    const Values made = in_.accept("extern") ? call_extern(into, types) : primitive(into, start, types);
    for (size_t k = 0; k < names.size(); ++k) values_[names[k]] = made[k];
  }

  Values primitive(Region& into, const char* start, const std::vector<Type>& types) {
    Node node;
    operation(node);
    attributes(node, types.empty() ? Type{} : types[0]);
    axes_.clear();
    if (in_.accept("ties")) node.ties = ties(node);
    node.sources = sources();
    while ((node.op == Op::If || node.op == Op::Loop) && in_.accept("{")) node.regions.push_back(region());

    // What the verifier finds is reported at the start of the node.
    const char* end = in_.position();
    in_.go_to(start);
    const Node& made = Builder(into).append(std::move(node), types);
    in_.go_to(end);
    return made.result_values();
  }

  Scanner in_;
  std::map<std::string, Value> values_;
  std::map<std::string, Tensor> awaited_;
  Bindings symbols_, axes_;
  int depth_ = 0;
  ExternMaker make_extern_;
  // Of an operator, as it is expanded for one node.
  std::vector<std::string> sources_;
  std::string symbol_suffix_;
  std::map<std::string, Tensor> settings_;
  std::optional<DType> any_type_;
  std::optional<Shape> any_axes_;
};

}  // namespace

Graph parse_graph(llvm::StringRef text, llvm::StringRef file_name) { return Parser(text, file_name).parse(); }

Graph parse_graph(llvm::StringRef text, llvm::StringRef file_name, const ExternMaker& make_extern) {
  return Parser(text, file_name, make_extern).parse();
}

Values expand_operator(llvm::StringRef text, llvm::StringRef file_name, size_t start, Builder& b,
                       const OperatorCall& call, const ExternMaker& make_extern) {
  return Parser(text, file_name, make_extern).expand(text.data() + start, b, call);
}

}  // namespace ingot
