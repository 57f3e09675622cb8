// IR text where it meets custom operators: graphs that call them, and operators that are written as graphs.
#pragma once

#include <variant>

#include "ir/builder.h"

namespace ingot {

/// An attribute: a number, a list of numbers, or text.
using Setting = std::variant<Tensor, std::string>;
using Settings = std::map<std::string, Setting>;

struct OperatorCall {
  Values inputs;
  Settings attributes;
  Names optional;  ///< The attributes that an operator need not take.
  int number = 0;  ///< Keeps the symbols of one expansion apart from those of all others.
};

/// Appends what an `extern` node stands for, and gives results of these types.
using ExternMaker =
    std::function<Values(Builder&, const std::string& name, const OperatorCall&, const std::vector<Type>& results)>;

Graph parse_graph(llvm::StringRef text, llvm::StringRef file_name, const ExternMaker& make_extern);

/// Appends the operator whose lines, after its name, begin at `start`. The text must end in a zero byte.
Values expand_operator(llvm::StringRef text, llvm::StringRef file_name, size_t start, Builder& b,
                       const OperatorCall& call, const ExternMaker& make_extern);

}  // namespace ingot
