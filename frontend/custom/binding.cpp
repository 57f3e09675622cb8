#include "frontend/custom/binding.h"

#include <algorithm>

#include "frontend/custom/library.h"
#include "ir/arithmetic.h"

namespace ingot::frontend::custom {
namespace {

using Form = Extern::Form;
using Role = Parameter::Role;
using Argument = Extern::Argument;

constexpr int kMostAxes = 8;  // As runtime-min/op.h has room for.
constexpr int64_t kUsualThreads = 256, kMostThreads = 1024, kMostSharedBytes = 48 << 10;

class Binder {
 public:
  Binder(const Signature& function, Builder& b, const Use& use)
      : function_(function), b_(b), use_(use), settings_(use.attributes) {}

  Values bind(const std::shared_ptr<const UserSource>& source, Library& library) {
    take_inputs();
    take_attributes();
    function_.shapes.bind(facts_);
    for (const Formula& part : function_.condition) require(part.index(facts_) != 0, "`", part.text, "` does not hold");
    check_heeded();
    for (const Role role : {Role::Output, Role::Scratch}) {
      for (const Parameter* result : function_.with_role(role)) add_result(*result);
    }
    const size_t outputs = function_.with_role(Role::Output).size();
    require(use_.outputs <= (use_.is_dumped ? results_.size() : outputs), "it has ", outputs,
            " outputs, but the node has ", use_.outputs);

    Extern callee{
        .form = function_.form, .op = use_.op, .function = function_.name, .place = function_.place, .source = source};
    if (callee.form == Form::Grid) add_launch();
    for (const Parameter& parameter : llvm::drop_end(function_.parameters, callee.form <= Form::Element ? 1 : 0))
      callee.arguments.push_back(argument(parameter));
    callee.template_arguments =
        join(function_.types, ", ", [&](const std::string& type) { return c_name_of(types_[type]); });
    callee.attributes = print_attributes();
    callee.scratch = static_cast<int>(results_.size() - outputs);
    describe_operands(callee, library);
    node_.callee = std::make_shared<Extern>(std::move(callee));
    Values made = b_.append(std::move(node_), results_).result_values();
    made.resize(std::max(outputs, use_.outputs));
    return made;
  }

 private:
  DType dtype_of(const Parameter& parameter) const {
    return types_.contains(parameter.element) ? types_.at(parameter.element)
                                              : dtype_named(parameter.element).value_or(DType::F32);
  }

  void add_operand(const Parameter& parameter, Value value) {
    if (llvm::is_contained(function_.types, parameter.element) && !is_narrow(value->dtype)) {
      types_.emplace(parameter.element, value->dtype);
      facts_.emplace(parameter.element, name_of(value->dtype));
    }
    require(value->dtype == dtype_of(parameter), "it takes `", parameter.spelling, " ", parameter.name,
            "`, but the node gives ", *value);
    check_rank(parameter, *value);
    positions_[&parameter] = static_cast<int>(node_.inputs.size());
    node_.inputs.push_back(value);
    facts_[parameter.name] = value->shape;
  }

  void check_rank(const Parameter& parameter, const Type& type) const {
    require(function_.form == Form::Scalar || parameter.is_pointer || type.rank() <= kMostAxes, "'", parameter.name,
            "' would be ", type, ", but In and Out have at most ", kMostAxes, " axes; take a pointer");
  }

  void take_inputs() {
    std::vector<const Parameter*> inputs = function_.with_role(Role::Input);
    if (use_.is_dumped && use_.inputs.size() > inputs.size())
      llvm::append_range(inputs, function_.with_role(Role::Table));
    for (size_t k = 0; k < std::max(inputs.size(), use_.inputs.size()); ++k) {
      const Value value = k < use_.inputs.size() ? use_.inputs[k] : nullptr;
      require(value == nullptr || k < inputs.size(), "it takes ", inputs.size(), " inputs, but the node has ",
              use_.inputs.size());
      if (value != nullptr) add_operand(*inputs[k], value);
      if (value == nullptr && k < inputs.size())
        require(inputs[k]->is_optional, "it takes the input '", inputs[k]->name, "', but the node has no input ", k);
    }
  }

  // `input0_scale` also goes by the parameter's name, as `x_scale`.
  void add_aliases(Role role, const char* prefix) {
    for (const auto& [k, parameter] : llvm::enumerate(function_.with_role(role))) {
      for (const char* part : {"_scale", "_zero_point"}) {
        if (const auto found = settings_.find(cat(prefix, k, part)); found != settings_.end())
          settings_.emplace(parameter->name + part, found->second);
      }
    }
  }

  void take_attributes() {
    add_aliases(Role::Input, "input");
    add_aliases(Role::Output, "output");
    for (const Parameter& parameter : function_.parameters) {
      if (parameter.fallback) settings_.emplace(parameter.name, *parameter.fallback);
    }
    for (const Parameter* table : function_.with_role(Role::Table)) {
      if (positions_.contains(table) || (table->is_optional && !settings_.contains(table->name))) continue;
      const Tensor items = numbers(*table);
      add_operand(*table, b_.constant(items.shape().empty() ? items.reshaped({1}) : items));
    }
    for (const auto& [name, setting] : settings_) {
      const std::optional<Fact> fact = function_.mentioned.contains(name) ? fact_of(setting) : std::nullopt;
      if (fact) facts_.emplace(name, *fact);
    }
  }

  // An attribute that nothing looks at would be silently lost.
  void check_heeded() const {
    for (const auto& [name, setting] : use_.attributes) {
      require(function_.mentioned.contains(name) || use_.optional.contains(name), "the node has the attribute ", name,
              " = ", print_setting(setting).substr(0, 80), ", which it neither takes nor tests");
    }
  }

  Shape shape_of(const Parameter& result) const {
    const auto pattern = std::ranges::find(function_.shapes.outputs, result.name, &Pattern::tensor);
    if (pattern != function_.shapes.outputs.end()) return pattern->shape(facts_);
    if (function_.form == Form::Scalar) {
      Shape shape;
      for (const Value input : node_.inputs) shape = broadcast_shapes(shape, input->shape);
      return shape;
    }
    if (results_.size() < use_.results.size()) return use_.results[results_.size()].shape;
    require(!node_.inputs.empty(), "it needs INGOT_SHAPES, having no input whose shape its outputs could take");
    return node_.inputs[0]->shape;
  }

  void add_result(const Parameter& result) {
    const Type type{dtype_of(result), shape_of(result)};
    for (const IndexExpr& size : type.shape)
      require(at_most(0, size), "its rule gives ", type, ", which may be negative");
    check_rank(result, type);
    positions_[&result] = static_cast<int>(results_.size());
    results_.push_back(type);
    facts_[result.name] = type.shape;
  }

  void add_launch() {
    const auto option = [&](const char* name, const IndexExpr& usual) {
      return function_.options.contains(name) ? function_.options.at(name).index(facts_) : usual;
    };
    const IndexExpr threads = option("threads", kUsualThreads), shared = option("shared_bytes", 0);
    require(at_most(1, threads) && at_most(threads, kMostThreads), "a block has 1 to 1024 threads, not ", threads);
    require(at_most(0, shared) && at_most(shared, kMostSharedBytes), "a block has up to 48 KiB of shared memory, not ",
            shared, " bytes");
    const IndexExpr blocks = option("blocks", ceil_div(element_count(results_[0].shape), threads));
    require(at_most(0, blocks) && at_most(blocks, INT32_MAX), "a grid has fewer than 2^31 blocks, not ", blocks);
    node_.indices = {blocks, threads, shared};
  }

  const Setting& setting(const Parameter& parameter) const {
    require(settings_.contains(parameter.name), "it takes '", parameter.name, "', but the node has no such attribute");
    return settings_.at(parameter.name);
  }

  std::string mismatch(const Parameter& parameter) const {
    return cat("it takes `", parameter.spelling, " ", parameter.name, "`, but the node has ",
               print_setting(setting(parameter)).substr(0, 80));
  }

  // Reals may round, but an integer must hold what it is given.
  Tensor numbers(const Parameter& parameter) const {
    const auto* given = std::get_if<Tensor>(&setting(parameter));
    if (given == nullptr) fail(mismatch(parameter));
    Tensor made = cast_elements(*given, dtype_of(parameter));
    for (int64_t k = 0; k < made.size() && !is_float(made.dtype()); ++k) {
      if (made.as_double(k) != given->as_double(k)) fail(mismatch(parameter));
    }
    return made;
  }

  Argument constant(const Parameter& parameter) const {
    const Tensor value = numbers(parameter);
    const bool is_list = parameter.role == Role::List;
    require(is_list ? value.size() <= kMostAxes : value.size() == 1, mismatch(parameter),
            is_list ? "; a Table has room for more" : "");
    return {.kind = Argument::Kind::Constant, .value = value.reshaped(is_list ? Ints{value.size()} : Ints{})};
  }

  Argument size(const Parameter& parameter, const IndexExpr& value) {
    const DType dtype = dtype_of(parameter);
    require(is_float(dtype) || size_of(dtype) == 8 || value.range().hi <= limits_of(dtype).hi, "`", parameter.spelling,
            " ", parameter.name, "` cannot hold ", value.range().hi);
    node_.indices.push_back(value);
    return {
        .kind = Argument::Kind::Index, .position = static_cast<int>(node_.indices.size()) - 1, .value = {dtype, {}}};
  }

  Argument argument(const Parameter& parameter) {
    using Kind = Argument::Kind;
    switch (parameter.role) {
      case Role::Input:
      case Role::Table:
        if (!positions_.contains(&parameter)) return {Kind::Absent};
        return {Kind::Operand, positions_[&parameter], parameter.is_pointer};
      case Role::Output:
      case Role::Scratch: return {Kind::Result, positions_[&parameter], parameter.is_pointer};
      case Role::Position:
        require(parameter.rank == results_[0].rank(), "it takes At<", parameter.rank, ">, but its result is ",
                results_[0]);
        return {Kind::Position};
      case Role::Stream: return {Kind::Stream};
      case Role::Text:
        require(std::holds_alternative<std::string>(setting(parameter)), mismatch(parameter));
        return {.kind = Kind::Text, .text = std::get<std::string>(setting(parameter))};
      default: break;
    }
    const auto fact = facts_.find(parameter.name);
    const bool is_size = fact != facts_.end() && std::holds_alternative<IndexExpr>(fact->second) &&
                         parameter.role == Role::Number && !settings_.contains(parameter.name);
    return is_size ? size(parameter, std::get<IndexExpr>(fact->second)) : constant(parameter);
  }

  std::string print_attributes() const {
    std::vector<std::string> parts;
    for (const auto& [name, value] : settings_) {
      if (function_.mentioned.contains(name) &&
          std::ranges::count(function_.with_role(Role::Table), name, &Parameter::name) == 0)
        parts.push_back(cat(name, " ", print_setting(value)));
    }
    return parts.empty() ? "" : " with " + join(parts);
  }

  void describe_operands(Extern& callee, Library& library) const {
    const std::vector<const Parameter*> inputs = function_.with_role(Role::Input);
    callee.gradients.resize(node_.inputs.size());
    Use forward = use_;
    forward.inputs.resize(inputs.size());
    for (const auto& [k, input] : llvm::enumerate(inputs)) {
      if (!positions_.contains(input)) continue;
      const int position = positions_.at(input);
      if (input->name == function_.overwritten) callee.overwritten = position;
      Type type = *node_.inputs[position];
      if (callee.form == Form::Scalar) type.shape = results_[0].shape;
      callee.gradients[position] = library.gradient(forward, static_cast<int>(k), node_.inputs.size(), type);
    }
  }

  const Signature& function_;
  Builder& b_;
  const Use& use_;
  Settings settings_;
  Facts facts_;
  std::map<std::string, DType> types_;
  std::map<const Parameter*, int> positions_;  // Among the operands or the results.
  Node node_{{.op = Op::Extern, .scalar = ScalarOp::UserCall}};
  std::vector<Type> results_;
};

}  // namespace

Values bind_function(const Signature& function, const std::shared_ptr<const UserSource>& source, Builder& b,
                     const Use& use, Library& library) {
  return Binder(function, b, use).bind(source, library);
}

}  // namespace ingot::frontend::custom
