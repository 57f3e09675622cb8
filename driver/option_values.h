// What options' values mean. Each function throws an Error that says what is wrong with the text.
#pragma once

#include "frontend/read_model.h"

namespace ingot {

std::string checked_pass(const std::string& name);
int64_t parse_size(llvm::StringRef text);
int64_t parse_hop(llvm::StringRef text);
GivenShape parse_shape(llvm::StringRef text);
std::optional<int64_t> parse_items(llvm::StringRef text);
double parse_amount(llvm::StringRef text);
/// Adds NAME=N or NAME=LO..HI.
void add_dim(ReadOptions& options, llvm::StringRef text);

/// Adds NAME=VALUE. A name may hold `=`, but a value never does.
template <class T, class Parse>
void add_setting(std::map<std::string, T>& settings, llvm::StringRef text, Parse parse) {
  const auto [name, value_text] = text.rsplit('=');
  require(text.contains('=') && !name.empty(), "'", text, "' is not a name, `=` and a value");
  const T value = parse(value_text);
  require(settings.emplace(name, value).first->second == value, "'", name, "' is given two values");
}

}  // namespace ingot
