#include "codegen/externs.h"

#include <llvm/ADT/Sequence.h>

namespace ingot {
namespace {

using Argument = Extern::Argument;

std::string function_of(const Extern& callee) {
  return cat("ops::", callee.source->space, "::", callee.function,
             callee.template_arguments.empty() ? "" : cat("<", callee.template_arguments, ">"));
}

std::string c_constant(const Tensor& value) {
  if (value.shape().empty()) return c_literal(value);
  return cat("{", join(llvm::seq(value.size()), ", ", [&](int64_t k) { return c_literal(value.element(k)); }), "}");
}

std::string c_arguments(const Extern& callee, const Shape& indices,
                        const std::function<std::string(const Argument&)>& tensor) {
  return join(callee.arguments, ", ", [&](const Argument& argument) -> std::string {
    switch (argument.kind) {
      case Argument::Kind::Absent: return "{}";
      case Argument::Kind::Position: return "position";
      case Argument::Kind::Stream: return "stream";
      case Argument::Kind::Constant: return c_constant(argument.value);
      case Argument::Kind::Text: return c_string(argument.text);
      case Argument::Kind::Index:
        return cat("static_cast<", c_name_of(argument.value.dtype()), ">(", c_index(indices[argument.position]), ")");
      default: return tensor(argument);
    }
  });
}

}  // namespace

std::string c_scalar_call(const Term& call, const std::vector<std::string>& operands) {
  const auto operand = [&](const Argument& argument) { return operands[argument.position]; };
  return cat(function_of(*call.callee), "(", c_arguments(*call.callee, call.access.index, operand), ")");
}

ExternCall::ExternCall(const Kernel& kernel, const Program& program, std::function<std::string(int)> pointer)
    : kernel_(kernel),
      program_(program),
      call_(kernel.terms[kernel.store().operands[0]]),
      pointer_(std::move(pointer)) {}

std::string ExternCall::function() const { return function_of(callee()); }

std::string ExternCall::tensor(const Term& term, bool is_pointer) const {
  std::string text = pointer_(term.buffer);
  const Type& type = program_.buffers[term.buffer].type;
  if (is_pointer && (is_float(type.dtype) || size_of(type.dtype) < 4)) return text;
  // Which of `int`, `long` and `long long` these are depends on the compiler.
  const char* bytes = term.kind == Term::Kind::Load ? "const void" : "void";
  if (is_pointer) return cat("ops::ingot::Pointer<", c_name_of(type.dtype), ", ", bytes, ">{", text, "}");
  for (const IndexExpr& size : type.shape) text += ", " + c_index(size);
  return cat("{", text, "}");
}

// The loads come first, in order, and the stores last, in reverse.
std::string ExternCall::arguments() const {
  return c_arguments(callee(), indices(), [&](const Argument& argument) {
    const std::vector<Term>& terms = kernel_.terms;
    return tensor(
        argument.kind == Argument::Kind::Operand ? terms[argument.position] : terms.rbegin()[argument.position],
        argument.is_pointer);
  });
}

void ExternCall::print_element(const std::string& position, const std::vector<std::string>& index, Code& code) const {
  const std::string result = pointer_(kernel_.store().buffer);
  const auto widened = [](const std::string& place) { return cat("static_cast<ptrdiff_t>(", place, ")"); };
  code.line("const ptrdiff_t position[] = {", join(index, ", ", widened), "};");
  code.line(result, "[", position, "] = ", function(), "(", arguments(), ");");
}

void ExternCall::print_serially(Code& code) const {
  if (callee().form == Extern::Form::Whole) return code.line(function(), "(", arguments(), ");");
  std::vector<std::string> index;
  code.line("Index next = 0;");
  for (const IndexExpr& size : result_shape()) {
    const std::string& name = index.emplace_back(cat("a", index.size()));
    code.open("for (Index ", name, " = 0; ", name, " < ", c_index(size), "; ++", name, ")");
  }
  print_element("next++", index, code);
  for (size_t k = 0; k < index.size(); ++k) code.close();
}

}  // namespace ingot
