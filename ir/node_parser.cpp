#include "ir/node_parser.h"

#include <llvm/Support/Base64.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/builder.h"
#include "ir/limits.h"
#include "ir/text.h"

namespace ingot {

Tensor NodeParser::numbers() {
  std::vector<llvm::StringRef> items;
  const bool is_list = in_.sees("[");
  const auto item = [&] { items.push_back(in_.element()); };
  is_list ? list("[", "]", item) : item();
  const bool whole = std::ranges::all_of(items, [](auto text) { return parse_element(DType::I64, text).has_value(); });
  std::string bytes;
  for (const llvm::StringRef text : items) bytes += element(whole ? DType::I64 : DType::F64, text).bytes();
  return Tensor::from_bytes(whole ? DType::I64 : DType::F64, is_list ? Ints{std::ssize(items)} : Ints{}, bytes);
}

Values NodeParser::call_extern(Region& into, const std::vector<Type>& types) {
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

std::vector<std::string> NodeParser::sources() {
  std::vector<std::string> names = sources_;
  for (bool more = in_.accept("from"); more; more = in_.accept(",")) names.push_back(in_.string());
  return names;
}

int NodeParser::axis() { return static_cast<int>(std::clamp<int64_t>(in_.integer(), -1, kMaxRank)); }

void NodeParser::data() {
  in_.expect("data");
  const auto awaited = awaited_.extract(in_.word().str());
  require(!awaited.empty(), "no constant needs this data");
  std::vector<char> bytes;
  if (llvm::Error error = llvm::decodeBase64(in_.string(), bytes)) fail(llvm::toString(std::move(error)));
  Tensor tensor = awaited.mapped();
  const Tensor read = Tensor::from_bytes(tensor.dtype(), tensor.shape(), {bytes.data(), bytes.size()});
  std::ranges::copy(read.bytes(), tensor.mutable_data());
}

IndexExpr NodeParser::call(IndexExpr (*function)(const IndexExpr&, const IndexExpr&)) {
  const Shape sides = indices("(", ")");
  require(sides.size() == 2, "expected two arguments");
  return function(sides[0], sides[1]);
}

IndexExpr NodeParser::factor() {
  const Nesting nested;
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

IndexExpr NodeParser::product() {
  IndexExpr result = factor();
  while (in_.accept("*")) result = result * factor();
  return result;
}

IndexExpr NodeParser::index() {
  IndexExpr sum = product();
  while (in_.accept("+") || in_.sees("-")) sum = sum + product();
  return sum;
}

Shape NodeParser::indices(llvm::StringRef open, llvm::StringRef close) {
  Shape shape;
  list(open, close, [&] {
    if (!any_axes_ || !in_.accept("...")) return shape.push_back(index());
    shape.insert(shape.end(), any_axes_->begin(), any_axes_->end());
  });
  return shape;
}

Access NodeParser::access() {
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

std::pair<std::string, Type> NodeParser::declaration() {
  require(in_.sees("%"), "expected a value, such as %0");
  const std::string name = in_.word().str();
  require(!values_.contains(name), name, " is defined twice");
  in_.expect(":");
  const std::optional<DType> dtype = any_type_ && in_.accept("T") ? any_type_ : dtype_named(in_.word());
  if (!dtype) fail("expected an element type, such as f32");
  return {name, {*dtype, indices()}};
}

void NodeParser::argument(Region& region) {
  const auto [name, type] = declaration();
  values_[name] = region.add_argument(type);
}

Value NodeParser::value() {
  const std::string name = in_.word().str();
  require(values_.contains(name), name, " is not defined here");
  return values_.at(name);
}

Tensor NodeParser::element(DType dtype) { return element(dtype, in_.element()); }

Tensor NodeParser::element(DType dtype, llvm::StringRef text) {
  const std::optional<Tensor> parsed = parse_element(dtype, text);
  if (!parsed) fail("`", text, "` is no ", dtype);
  return *parsed;
}

Tensor NodeParser::constant(const Type& type) {
  if (in_.sees("$")) {
    const std::string name = symbol_name();
    require(settings_.contains(name), name, " is no attribute");
    return cast_elements(settings_.at(name), type.dtype);
  }
  if (in_.sees("@")) {
    check_size(type);
    require(std::cmp_less_equal(type.max_bytes(), in_.bytes_left()), "the data of ", type, " is missing");
    const auto [entry, added] = awaited_.try_emplace(in_.word().str(), type.dtype, to_ints(type.shape));
    return entry->second;
  }
  std::string bytes;
  list("[", "]", [&] { bytes += element(type.dtype).bytes(); });
  return Tensor::from_bytes(type.dtype, to_ints(type.shape), bytes);
}

ScalarOp NodeParser::scalar_op(llvm::StringRef name) {
  const std::optional<ScalarOp> op = scalar_op_named(name);
  if (!op) fail("unknown operation `", name, "`");
  return *op;
}

void NodeParser::operands(Node& node) {
  do {
    node.inputs.push_back(value());
    if (in_.sees("[")) node.accesses.push_back(access());
  } while (in_.accept(","));
}

// A scatter's access comes before the updates that its axes range over, so they are looked up first.
Shape NodeParser::scatter_domain() {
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

void NodeParser::over(Node& node) {
  if (node.op == Op::Reduce || node.op == Op::Scatter) node.scalar = scalar_op(in_.word());
  in_.expect("over");
  node.extents = indices();
  if (node.op == Op::Scatter) axes_ = bind('i', axes_of(scatter_domain()));
  const bool reduces = node.op == Op::Reduce || node.op == Op::Contract;
  axes_ = reduces ? bind('r', reduction_axes_of(node.extents), axes_) : bind('g', subscripts_of(node.extents), axes_);
  operands(node);
}

std::string NodeParser::symbol_name() {
  require(in_.sees("$"), "expected a symbol, such as $0");
  return in_.word().str();
}

Interval NodeParser::range(const std::string& symbol) {
  in_.expect("in");
  Interval range{in_.integer()};
  in_.expect("..");
  range.hi = in_.integer();
  symbols_[symbol] = IndexExpr::variable(symbol + symbol_suffix_, range);
  return range;
}

void NodeParser::symbol(Node& node) {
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

void NodeParser::operation(Node& node) {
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

void NodeParser::attributes(Node& node, const Type& type) {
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
  if (node.op == Op::View) node.tensor = Tensor(type.dtype, {});
  if (node.op == Op::View && in_.accept("else"))
    node.tensor = in_.sees("@") ? constant({type.dtype, {}}) : element(type.dtype);
  if (node.op == Op::Roll && in_.accept("by")) node.indices = indices();
  if (node.op == Op::Concat || node.op == Op::Cumulate) {
    in_.expect("along");
    node.axis = axis();
  }
}

Ties NodeParser::ties(const Node& node) {
  require(
      (node.op == Op::Map || node.op == Op::Reduce) && (node.scalar == ScalarOp::Min || node.scalar == ScalarOp::Max),
      "only `min` and `max` have ties");
  for (const Ties each : {Ties::First, Ties::Last, Ties::None}) {
    if (in_.accept(name_of(each))) return each;
  }
  fail("expected `first`, `last` or `none`");
}

Region NodeParser::region() {
  const Nesting nested;
  const llvm::SaveAndRestore outer_values(values_);
  Region region;
  if (in_.sees("|")) list("|", "|", [&] { argument(region); });
  while (!in_.accept("yield")) node(region);
  list("(", ")", [&] { region.results.push_back(value()); });
  in_.expect("}");
  return region;
}

void NodeParser::node(Region& into) {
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

Values NodeParser::primitive(Region& into, const char* start, const std::vector<Type>& types) {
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

}  // namespace ingot
