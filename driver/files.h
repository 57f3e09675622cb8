// Reading and writing files, with errors that name them.
#pragma once

#include "codegen/emit.h"

namespace ingot {

std::string path_in(llvm::StringRef folder, llvm::StringRef name);
std::string read_file(const std::string& path);
/// For temporary files. The user's go through `replace_file` or a `Replacement`.
void write_file(const std::string& path, llvm::StringRef bytes);
/// Makes its parents too. It may already be there.
void make_folder(const std::string& path);

/// A private folder that goes when this does, or when a signal ends the program.
class TemporaryFolder {
 public:
  /// In $TMPDIR.
  TemporaryFolder();
  /// Hidden in `parent`.
  explicit TemporaryFolder(const std::string& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string operator/(llvm::StringRef name) const { return path_in(path_, name); }

 private:
  std::string path_;
};

/// Changes to files that take effect all together, or not at all.
class Replacement {
 public:
  /// Makes the folder if need be. A link among the files is replaced.
  void add(const std::string& folder, const std::vector<SourceFile>& files);
  /// For a path that the user gave. A link is followed, and a device or a pipe is written at once.
  void add_named(const std::string& path, llvm::StringRef bytes);
  void remove(const std::string& path);
  /// Removes the optional sources that an earlier compile wrote for this name, unless they are among `kept`.
  void remove_stale_sources(const std::string& folder, const std::string& name, const std::vector<SourceFile>& kept);
  void commit();

 private:
  struct Move {
    std::string from, to;
  };
  std::string private_place_for(const std::string& path);
  template <class Contents>
  void add_draft(const std::string& path, const Contents& contents);

  std::map<std::string, TemporaryFolder> folders_;  ///< By their parents, so that no move leaves its file system.
  std::vector<Move> departures_, arrivals_;
  size_t places_ = 0;
};

void replace_files(const std::string& folder, const std::vector<SourceFile>& files);
void replace_file(const std::string& path, llvm::StringRef bytes);

}  // namespace ingot
