// Takes IR text apart into words, numbers, strings and punctuation.
#pragma once

#include "ir/error.h"

namespace ingot {

/// White space and `//` comments are skipped between tokens.
class Scanner {
 public:
  Scanner(llvm::StringRef text, llvm::StringRef file_name);

  bool at_end() const { return rest_.empty(); }
  size_t bytes_left() const { return rest_.size(); }
  bool sees(llvm::StringRef token) const;
  bool accept(llvm::StringRef token);
  void expect(llvm::StringRef token);
  /// Letters, digits and underscores, perhaps after `%`, `$` or `@`.
  llvm::StringRef word();
  /// Anything that may spell an element, such as `-1.5e+3` or `inf`.
  llvm::StringRef element();
  bool sees_digit() const;
  int64_t integer();
  std::string string();

  const char* position() const { return rest_.data(); }
  void go_to(const char* position);
  /// The message under the file, line and column of `position`, with that line quoted.
  std::string describe(const char* position, llvm::StringRef message) const;

 private:
  llvm::StringRef take(size_t length, llvm::StringRef what);
  void skip_space();

  llvm::StringRef text_, file_name_, rest_;
};

}  // namespace ingot
