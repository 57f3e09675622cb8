#include "frontend/custom/signature.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace ingot::frontend::custom {
namespace {

namespace json = llvm::json;
using Form = Extern::Form;
using Role = Parameter::Role;

std::string text_at(const json::Object& entry, llvm::StringRef key) { return entry.getString(key).value_or("").str(); }

std::optional<Setting> setting_of(const json::Value& value) {
  if (const auto whole = value.getAsInteger()) return number(*whole);
  if (const auto text = value.getAsString()) return text->str();
  if (const json::Object* real = value.getAsObject()) return real_number(std::stod(text_at(*real, "real")));
  const json::Array* fields = value.getAsArray();  // A list's size and items.
  if (fields == nullptr || fields->size() != 2) return {};
  std::vector<double> items;
  bool has_reals = false;
  for (int64_t k = 0; k < fields->front().getAsInteger(); ++k) {
    const json::Value& item = (*fields->back().getAsArray())[k];
    has_reals |= item.getAsObject() != nullptr;
    items.push_back(std::get<Tensor>(setting_of(item).value_or(Tensor())).as_double());
  }
  return has_reals ? reals(items) : Tensor::of_ints(Ints(items.begin(), items.end()));
}

Role role_of(const std::string& wrapper, const std::string& element) {
  static const std::map<std::string, Role> roles = {
      {"In", Role::Input},        {"const*", Role::Input}, {"Out", Role::Output},  {"*", Role::Output},
      {"Scratch", Role::Scratch}, {"Table", Role::Table},  {"At", Role::Position}, {"List", Role::List}};
  if (element == "CUstream_st") return Role::Stream;
  if (element == "char" && wrapper == "const*") return Role::Text;
  return roles.contains(wrapper) ? roles.at(wrapper) : Role::Number;
}

Parameter read_parameter(const json::Object& entry, const Signature& function) {
  const std::string wrapper = text_at(entry, "wrapper"), element = text_at(entry, "element");
  Parameter made{role_of(wrapper, element), text_at(entry, "name"), element, text_at(entry, "spelling")};
  made.is_pointer = wrapper.ends_with('*');
  made.rank = entry.getInteger("rank").value_or(0);
  const bool is_generic = element.starts_with('T');
  if (is_generic) made.element = function.types.at(std::stoul(element.substr(1)));
  const bool has_element = made.role != Role::Position && made.role != Role::Stream && made.role != Role::Text;
  require(!has_element || is_generic || dtype_named(element), "'", made.name.empty() ? function.name : made.name,
          "' has the type `", made.spelling,
          "`, but Ingot passes only numbers, `const char*`, pointers to numbers, and ",
          "In, Out, Scratch, Table, List and At");
  const json::Value* fallback = entry.get("default");
  made.is_optional = fallback != nullptr;
  if (made.is_optional && made.role >= Role::Number) {
    made.fallback = setting_of(*fallback);
    require(made.fallback.has_value(), "the default of '", made.name, "' is not a constant that Ingot can read");
  }
  if (function.form == Form::Scalar && wrapper.empty() && !made.is_optional) made.role = Role::Input;
  return made;
}

Form form_of(const json::Object& function, bool is_kernel) {
  const auto has = [&](const std::set<Role>& roles) {
    return llvm::any_of(*function.getArray("parameters"), [&](const json::Value& entry) {
      return roles.contains(
          role_of(text_at(*entry.getAsObject(), "wrapper"), text_at(*entry.getAsObject(), "element")));
    });
  };
  if (is_kernel) return Form::Grid;
  if (has({Role::Stream})) return Form::Launcher;
  if (text_at(*function.getObject("result"), "element") == "void") return Form::Whole;
  require(!has({Role::Output, Role::Scratch}), "a function with outputs or scratch must return void");
  require(has({Role::Position}) || !has({Role::Input, Role::Table}),
          "a function that takes tensors either has an Out and returns void, or has an At and returns that element");
  return has({Role::Position}) ? Form::Element : Form::Scalar;
}

int position_among(const Signature& function, Role role, llvm::StringRef name) {
  const std::vector<const Parameter*> some = function.with_role(role);
  const auto found = std::ranges::find(some, name, &Parameter::name);
  return found == some.end() ? -1 : static_cast<int>(found - some.begin());
}

int input_named(const Signature& function, llvm::StringRef name) {
  const int position = position_among(function, Role::Input, name);
  require(position >= 0, "'", name, "' is no input of ", function.name);
  return position;
}

void take_shapes(Signature& function, llvm::StringRef text) {
  require(function.shapes.inputs.empty() && function.shapes.outputs.empty(), "there is already a rule");
  function.shapes = parse_shape_rule(text, function.mentioned);
  for (const Pattern& pattern : function.shapes.inputs) {
    if (position_among(function, Role::Table, pattern.tensor) < 0) input_named(function, pattern.tensor);
  }
  for (Pattern& pattern : function.shapes.outputs) {
    require(function.form != Form::Scalar, "a scalar function's result has the shape that its inputs broadcast to");
    if (function.form == Form::Element) pattern.tensor.clear();
    require(std::max(position_among(function, Role::Output, pattern.tensor),
                     position_among(function, Role::Scratch, pattern.tensor)) >= 0,
            "'", pattern.tensor, "' is no output or scratch of ", function.name);
  }
}

void take_targets(Signature& function, llvm::StringRef text) {
  for (const llvm::StringRef word : llvm::split(text, ',')) {
    const std::string name = word.trim().str();
    require(name != "native", "name the processor's target, such as avx2, or say cpu");
    if (name != "cpu" && name != "cortex-m") target_named(name);
    function.targets.insert(name);
  }
}

void take_note(Signature& function, llvm::StringRef kind, llvm::StringRef text) {
  if (kind == "op") function.ops.push_back(text.str());
  if (kind == "gradient") function.gradient_of = input_named(function, text);
  if (kind == "shapes") take_shapes(function, text);
  if (kind == "when") llvm::append_range(function.condition, parse_condition(text, function.mentioned));
  if (kind == "target") take_targets(function, text);
  if (kind == "options") function.options.merge(parse_options(text, function.mentioned));
  if (kind != "in_place") return;
  input_named(function, function.overwritten = text.str());
  require(function.with_role(Role::Output).size() == 1, "only a function with one output can work in place");
}

void check_options(const Signature& function) {
  const bool on_boards = !function.targets.empty() && llvm::all_of(function.targets, [](const std::string& name) {
    return name == "cortex-m" || (name != "cpu" && target_named(name).is_microcontroller());
  });
  for (const auto& [name, formula] : function.options) {
    if (name == "section") {
      require(on_boards, "the option 'section' needs an INGOT_TARGET of microcontrollers");
      require(std::holds_alternative<std::string>(formula.value({})), "a section's name goes in single quotes");
    } else {
      require(Names{"blocks", "threads", "shared_bytes"}.contains(name), "there is no option '", name,
              "'; cuda has blocks, threads and shared_bytes, and microcontrollers have section");
      require(function.form == Form::Grid, "the option '", name, "' is only for a __global__ function on cuda");
    }
  }
}

void check(Signature& function) {
  if (function.form >= Form::Grid) {
    require(function.targets.empty() || function.targets == Names{"cuda"}, "this function runs only on cuda");
    function.targets = {"cuda"};
  }
  require(!function.with_role(Role::Output).empty(), function.name, " has no output");
  require(function.form != Form::Scalar || !function.with_role(Role::Input).empty(), function.name, " has no input");
  require(function.form == Form::Element || function.with_role(Role::Position).empty(),
          "a function with an At must return that element");
  require(function.form != Form::Grid || function.with_role(Role::Text).empty(),
          "a kernel cannot be given text; test the attribute with INGOT_WHEN");
  for (const Parameter* scratch : function.with_role(Role::Scratch)) {
    require(std::ranges::count(function.shapes.outputs, scratch->name, &Pattern::tensor) > 0,
            "INGOT_SHAPES must give the shape of '", scratch->name, "', after `->`");
  }
  for (const std::string& type : function.types) {
    require(std::ranges::count(function.with_role(Role::Input), type, &Parameter::element) > 0, "the template's '",
            type, "' must be the element type of an input");
  }
  check_options(function);
}

void read_parameters(Signature& function, const json::Object& entry, bool is_kernel) {
  for (const json::Value& type : *entry.getArray("types")) function.types.emplace_back(type.getAsString().value_or(""));
  function.form = form_of(entry, is_kernel);
  for (const json::Value& parameter : *entry.getArray("parameters"))
    function.mentioned.insert(
        function.parameters.emplace_back(read_parameter(*parameter.getAsObject(), function)).name);
  const json::Object& result = *entry.getObject("result");
  if (function.form > Form::Element) {
    const std::string spelling = text_at(result, "spelling");
    require(spelling == "void" || (function.form == Form::Launcher && spelling == "cudaError_t"),
            "a function that takes the stream returns void or cudaError_t");
    return;
  }
  require(!result.get("wrapper"), "an operator returns a number or nothing, not `", text_at(result, "spelling"), "`");
  function.parameters.emplace_back(read_parameter(result, function)).role = Role::Output;
}

}  // namespace

std::vector<const Parameter*> Signature::with_role(Parameter::Role role) const {
  std::vector<const Parameter*> found;
  for (const Parameter& parameter : parameters) {
    if (parameter.role == role) found.push_back(&parameter);
  }
  return found;
}

std::optional<Signature> read_signature(const json::Object& entry, const std::string& file) {
  std::vector<std::pair<std::string, int64_t>> notes;
  for (const json::Value& note : *entry.getArray("notes"))
    notes.emplace_back(text_at(*note.getAsObject(), "text"), note.getAsObject()->getInteger("line").value_or(0));
  const bool is_kernel = llvm::any_of(notes, [](const auto& note) { return note.first == "cuda global"; });
  std::erase_if(notes, [](const auto& note) { return note.first.starts_with("cuda "); });
  if (notes.empty()) return {};

  Signature function{.name = text_at(entry, "name"), .place = cat(file, ":", entry.getInteger("line").value_or(0))};
  std::string lead = function.place + ": ";
  try {
    read_parameters(function, entry, is_kernel);
    for (const auto& [note, line] : notes) {
      const auto [kind, text] = llvm::StringRef(note).split(' ');
      lead = cat(file, ":", line, ": in INGOT_", kind.upper(), ": ");
      take_note(function, kind, text);
    }
    lead = function.place + ": ";
    require(!function.ops.empty(), function.name, " has annotations, but no INGOT_OP");
    check(function);
  } catch (const Error& error) {
    fail(lead, error.what());
  }
  return function;
}

bool covers(const std::string& word, const Target& target) {
  return word == target.name || (word == "cpu" && !target.is_gpu()) ||
         (word == "cortex-m" && target.name.starts_with(word));
}

}  // namespace ingot::frontend::custom
