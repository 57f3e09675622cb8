// Pieces of C-family source: indented lines, index expressions and literals.
#pragma once

#include "ir/tensor.h"

namespace ingot {

class Code {
 public:
  template <class... Parts>
  void line(const Parts&... parts) {
    text_ += cat(std::string(2 * depth_, ' '), parts..., "\n");
  }
  /// Starts a block after these parts.
  template <class... Parts>
  void open(const Parts&... parts) {
    line(parts..., sizeof...(parts) > 0 ? " {" : "{");
    ++depth_;
  }
  void close(llvm::StringRef after = "") {
    --depth_;
    line("}", after);
  }
  /// Ends one block and starts another, as for `else`.
  void reopen(llvm::StringRef between) {
    --depth_;
    open("} ", between);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t depth_ = 0;
};

/// The variable that holds a symbol or index.
std::string c_variable(const std::string& name);
std::string c_index(const IndexExpr& expr);
/// That none of the conditions is negative.
std::string c_conditions(const std::vector<IndexExpr>& conditions);
std::string c_literal(const Tensor& scalar);
/// Any bytes, as a string literal.
std::string c_string(llvm::StringRef bytes);
/// The IR's `cast` of one number.
std::string c_cast(DType from, DType to, const std::string& operand);
/// `//` lines that list the model's nodes, whatever is in their names.
std::string c_comment(const std::string& lead, const std::vector<std::string>& names);

}  // namespace ingot
