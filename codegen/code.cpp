#include "codegen/code.h"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "codegen/emit.h"
#include "ir/text.h"

namespace ingot {
namespace {

std::string c_operand(const IndexExpr& expr) {
  const bool simple =
      expr.is_constant() || (expr.offset() == 0 && expr.summands().size() == 1 && expr.summands()[0].factor == 1);
  return simple ? c_index(expr) : cat("(", c_index(expr), ")");
}

std::string c_division(const Atom& atom, const char* op, const char* function) {
  // A size of zero may be divided by, where the result is then not used.
  const IndexExpr divisor = max(atom.right, 1);
  if (atom.left.range().lo < 0) return cat(function, "(", c_index(atom.left), ", ", c_index(divisor), ")");
  return cat("(", c_operand(atom.left), op, c_operand(divisor), ")");
}

std::string c_atom(const Atom& atom) {
  switch (atom.kind) {
    case Atom::Kind::Variable: return c_variable(atom.name);
    case Atom::Kind::Product: return cat("(", c_operand(atom.left), " * ", c_operand(atom.right), ")");
    case Atom::Kind::FloorDiv: return c_division(atom, " / ", "floor_div");
    case Atom::Kind::Mod: return c_division(atom, " % ", "floor_mod");
    case Atom::Kind::Min: return cat("lesser(", c_index(atom.left), ", ", c_index(atom.right), ")");
    case Atom::Kind::Max: break;
  }
  return cat("greater(", c_index(atom.left), ", ", c_index(atom.right), ")");
}

std::string c_float(const Tensor& scalar) {
  const double value = scalar.as_double();
  if (!std::isfinite(value)) {
    const std::string special = std::isnan(value) ? "INGOT_NAN" : value < 0 ? "-INGOT_INFINITY" : "INGOT_INFINITY";
    return scalar.dtype() == DType::F32 ? special : cat("static_cast<double>(", special, ")");
  }
  const std::string digits = print_element(scalar);
  return cat(digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "",
             scalar.dtype() == DType::F32 ? "f" : "");
}

}  // namespace

std::string c_variable(const std::string& name) { return is_symbol(name) ? "s_" + name.substr(1) : name; }

std::string c_index(const IndexExpr& expr) { return print_sum(expr, c_atom); }

std::string c_conditions(const std::vector<IndexExpr>& conditions) {
  return join(conditions, " && ", [](const IndexExpr& condition) {
    const IndexExpr variable = condition - condition.offset();
    if (condition.is_constant()) return std::string(condition.offset() >= 0 ? "true" : "false");
    if (variable.range().hi <= 0) return cat(c_index(-variable), " <= ", condition.offset());
    return cat(c_index(variable), " >= ", -condition.offset());
  });
}

std::string c_literal(const Tensor& scalar) {
  const DType dtype = scalar.dtype();
  if (is_narrow(dtype)) return c_literal(scalar.retyped(storage_of(dtype)));
  if (is_float(dtype)) return c_float(scalar);
  if (dtype == DType::Bool) return print_element(scalar);
  if (dtype == DType::I64 && scalar.as_int() == INT64_MIN) return "INT64_MIN";
  return cat(c_name_of(dtype), "{", print_element(scalar), dtype == DType::U64 ? "U" : "", "}");
}

std::string c_string(llvm::StringRef bytes) {
  std::string text = "\"";
  for (size_t k = 0; k < bytes.size(); ++k) {
    const auto byte = static_cast<unsigned char>(bytes[k]);
    // A question mark might start a trigraph.
    if (llvm::isPrint(bytes[k]) && byte != '"' && byte != '\\' && byte != '?') {
      text += bytes[k];
      continue;
    }
    const bool full = k + 1 < bytes.size() && llvm::isDigit(bytes[k + 1]);
    text += '\\';
    for (int shift = 6; shift >= 0; shift -= 3) {
      if (full || shift == 0 || byte >> shift != 0) text += static_cast<char>('0' + (byte >> shift & 7));
    }
  }
  return text + '"';
}

std::string c_cast(DType from, DType to, const std::string& operand) {
  if (from == to) return operand;
  if (format_of(from)) return c_cast(DType::F32, to, cat("widen<", format_of(from), ">(", operand, ")"));
  if (!is_narrow(to)) return cat("cast<", c_name_of(to), ">(", operand, ")");
  if (!is_float(to)) return cat("cast_to_bits<", c_name_of(to), ", ", bit_width(to), ">(", operand, ")");
  const std::string number = from == DType::F32 ? operand : cat("round_odd(", operand, ")");
  return c_cast(DType::U32, storage_of(to), cat("narrow<", format_of(to), ">(", number, ")"));
}

std::string c_comment(const std::string& lead, const std::vector<std::string>& names) {
  constexpr size_t kWidth = 118;
  std::string text, line = "// " + lead;
  for (size_t k = 0; k < names.size(); ++k) {
    const std::string word = cat(" ", quote(names[k]), k + 1 < names.size() ? "," : "");
    if (line.size() + word.size() > kWidth) text += std::exchange(line, "//  ") + "\n";
    line += word;
  }
  return text + line + "\n";
}

std::string to_identifier(llvm::StringRef text) {
  std::string name;
  for (const char c : text) {
    if (llvm::isAlnum(c)) {
      name += llvm::toLower(c);
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name.empty() || llvm::isDigit(name[0]) ? "n" + name : name;
}

}  // namespace ingot
