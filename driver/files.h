// Reading and writing files, with errors that name them.
#pragma once

#include "codegen/emit.h"

namespace ingot {

std::string path_in(llvm::StringRef folder, llvm::StringRef name);
std::string read_file(const std::string& path);
void write_file(const std::string& path, llvm::StringRef bytes);
/// Makes its parents too. It may already be there.
void make_folder(const std::string& path);
/// Puts the files into `folder`. No earlier file is replaced until all the new ones are written in full.
void replace_files(const std::string& folder, const std::vector<SourceFile>& files);

/// Removes the optional sources that an earlier compile wrote for this name, unless they are among `kept`.
void remove_stale_sources(const std::string& folder, const std::string& name, const std::vector<SourceFile>& kept);

/// A private folder that goes when this does. Ctrl-C meanwhile stops child processes at once, and this one afterwards.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string operator/(llvm::StringRef name) const { return path_in(path_, name); }

 private:
  std::string path_;
  void (*earlier_handler_)(int);
};

}  // namespace ingot
