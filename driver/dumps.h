// The folder of --dump-ir.
#pragma once

#include <string>

namespace ingot {

/// Writes each dump at once, so that it is there if a later pass fails. The first removes the dumps of the run before,
/// which are listed in a hidden file: by name alone they could not be told from the user's own files.
class DumpWriter {
 public:
  explicit DumpWriter(std::string folder) : folder_(std::move(folder)) {}
  void operator()(const std::string& file_name, const std::string& text);

 private:
  std::string folder_;
  std::string listing_;
};

}  // namespace ingot
