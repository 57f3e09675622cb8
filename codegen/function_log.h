// Which function each step calls, for `ingot report`.
#pragma once

#include <map>
#include <string>

namespace ingot {

/// Is filled by the code that this thread emits, for as long as it exists.
class FunctionLog {
 public:
  FunctionLog() { open_ = this; }
  FunctionLog(const FunctionLog&) = delete;
  FunctionLog& operator=(const FunctionLog&) = delete;
  ~FunctionLog() { open_ = nullptr; }

  /// Null if there is none.
  static FunctionLog* open() { return open_; }

  std::map<size_t, std::string> names;         ///< By step.
  std::map<std::string, std::string> sources;  ///< By name.

 private:
  static inline thread_local FunctionLog* open_ = nullptr;
};

}  // namespace ingot
