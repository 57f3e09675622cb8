// An annotated C++ function, as Clang has described it.
#pragma once

#include <llvm/Support/JSON.h>

#include "frontend/custom/rules.h"
#include "ir/extern.h"
#include "ir/target.h"

namespace ingot::frontend::custom {

struct Parameter {
  enum class Role : uint8_t { Input, Output, Scratch, Table, Position, Stream, Number, List, Text };
  Role role = Role::Number;
  std::string name;
  std::string element;   ///< A type of the IR, or the name of a template's parameter.
  std::string spelling;  ///< Its type, as written.
  bool is_pointer = false;
  bool is_optional = false;
  std::optional<Setting> fallback;  ///< Of an attribute.
  int64_t rank = 0;                 ///< Of a position.
};

struct Signature {
  Extern::Form form = Extern::Form::Whole;
  std::string name, place;
  std::vector<std::string> ops;
  std::vector<std::string> types;     ///< A template's parameters.
  std::vector<Parameter> parameters;  ///< What it returns comes last, as an output with no name.
  ShapeRule shapes;
  std::vector<Formula> condition;
  Names targets;
  std::map<std::string, Formula> options;
  Names mentioned;  ///< By the parameters and rules.
  std::string overwritten;
  int gradient_of = -1;

  std::vector<const Parameter*> with_role(Parameter::Role role) const;
};

/// Nothing if it has no INGOT_OP. Errors start with the file and line.
std::optional<Signature> read_signature(const llvm::json::Object& function, const std::string& file);

/// Whether one of INGOT_TARGET's words covers the target.
bool covers(const std::string& word, const Target& target);

}  // namespace ingot::frontend::custom
