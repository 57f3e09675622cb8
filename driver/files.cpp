#include "driver/files.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "driver/interrupts.h"
#include "frontend/open_file.h"

namespace ingot {
namespace {

namespace fs = llvm::sys::fs;

void check(std::error_code error, llvm::StringRef action, llvm::StringRef path) {
  if (error) fail("cannot ", action, " ", path, ": ", error.message());
}

template <class Contents>
std::error_code write_contents(const std::string& path, const Contents& contents) {
  int descriptor = -1;
  if (const std::error_code error = fs::openFileForWrite(path, descriptor)) return error;
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << contents;
  out.close();
  const std::error_code error = out.error();
  out.clear_error();  // Or the stream would abort the program.
  return error;
}

std::string make_private_folder(llvm::StringRef parent, const char* form) {
  std::string path = path_in(parent, form);
  uninterrupted([&](Leftovers& leftovers) {
    // LLVM's own function would open the folder to the user's group.
    if (mkdtemp(path.data()) == nullptr) check(llvm::errnoAsErrorCode(), "write in", parent);
    leftovers.folders.insert(path);
  });
  return path;
}

std::string parent_of(llvm::StringRef path) {
  return llvm::sys::path::has_parent_path(path) ? llvm::sys::path::parent_path(path).str() : ".";
}

void require_not_read(const std::string& path) {
  const auto is_same = [&](const std::string& read) { return fs::equivalent(read, path); };
  require(!fs::exists(path) || llvm::none_of(frontend::files_read(), is_same), "the output would replace ", path,
          ", which this command reads; choose another name or folder");
}

}  // namespace

std::string path_in(llvm::StringRef folder, llvm::StringRef name) {
  llvm::SmallString<128> path = folder;
  llvm::sys::path::append(path, name);
  return std::string(path);
}

std::string read_file(const std::string& path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  check(buffer.getError(), "read", path);
  return (*buffer)->getBuffer().str();
}

void write_file(const std::string& path, llvm::StringRef bytes) { check(write_contents(path, bytes), "write", path); }

void make_folder(const std::string& path) {
  // Or it might bring back a temporary folder that a signal has just removed.
  uninterrupted([&](Leftovers&) {
    check(fs::create_directories(path, /*IgnoreExisting=*/true, fs::all_all), "make the folder", path);
  });
  require(fs::is_directory(path), path, " is not a folder");
}

TemporaryFolder::TemporaryFolder() {
  llvm::SmallString<128> parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  path_ = make_private_folder(parent, "ingot-XXXXXX");
}

TemporaryFolder::TemporaryFolder(const std::string& parent) : path_(make_private_folder(parent, ".ingot-XXXXXX")) {}

TemporaryFolder::~TemporaryFolder() {
  uninterrupted([&](Leftovers& leftovers) {
    std::ignore = fs::remove_directories(path_);
    leftovers.folders.erase(path_);
  });
}

std::string Replacement::private_place_for(const std::string& path) {
  const std::string parent = parent_of(path);
  return folders_.try_emplace(parent, parent).first->second / cat(places_++);
}

template <class Contents>
void Replacement::add_draft(const std::string& path, const Contents& contents) {
  require(!fs::is_directory(path), "cannot write ", path, ": it is a folder");
  require(fs::is_directory(parent_of(path)), "cannot write ", path, ": there is no such folder");
  const auto is_same = [&](const Move& other) {
    return llvm::sys::path::filename(other.to) == llvm::sys::path::filename(path) &&
           fs::equivalent(parent_of(other.to), parent_of(path));
  };
  require(llvm::none_of(arrivals_, is_same), "two outputs are both called ", path);
  const std::string draft = private_place_for(path);
  check(write_contents(draft, contents), "write", path);
  // A file that its owner has made private stays so.
  if (const auto earlier = fs::getPermissions(path)) std::ignore = fs::setPermissions(draft, *earlier & fs::all_all);
  remove(path);
  arrivals_.push_back({draft, path});
}

void Replacement::add(const std::string& folder, const std::vector<SourceFile>& files) {
  for (const SourceFile& file : files) {
    const std::string path = path_in(folder, file.name);
    make_folder(parent_of(path));
    add_draft(path, file);
  }
}

void Replacement::add_named(const std::string& path, llvm::StringRef bytes) {
  if (!fs::is_symlink_file(path) && (fs::is_regular_file(path) || !fs::exists(path))) return add_draft(path, bytes);
  // /dev/stdout may lead to a file, but whoever opened that would not see its successor.
  llvm::SmallString<128> real;
  if (path.starts_with("/dev/") || !fs::is_regular_file(path) || fs::real_path(path, real))
    return write_file(path, bytes);
  add_draft(std::string(real), bytes);
}

void Replacement::remove(const std::string& path) {
  require_not_read(path);
  departures_.push_back({path, private_place_for(path)});
}

void Replacement::remove_stale_sources(const std::string& folder, const std::string& name,
                                       const std::vector<SourceFile>& kept) {
  const llvm::Regex emitted(cat("^", name, R"((\.cpp|\.cu|_kernels\.cuh|_(arena|self_test|pool)\.cpp|)",
                                R"(_(self_test|ops|pool|runtime|path_[a-z0-9_]+)\.h)$)"));
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end && !error; entry.increment(error)) {
    const std::string &path = entry->path(), file = llvm::sys::path::filename(path).str();
    if (!emitted.match(file) || std::ranges::count(kept, file, &SourceFile::name) > 0) continue;
    if (fs::is_regular_file(path) && read_file(path).starts_with(banner_start(name))) remove(path);
  }
}

// All earlier files leave before a new one arrives, so that even SIGKILL cannot leave a mixture that builds.
void Replacement::commit() {
  if (arrivals_.size() == 1 && departures_.size() == 1) departures_.clear();  // One move does both.
  uninterrupted([&](Leftovers&) {
    std::vector<Move> done;
    const auto make = [&](const Move& move, bool departs) {
      const std::error_code error = fs::rename(move.from, move.to);
      if (!error) return done.push_back(move);
      if (departs && error == std::errc::no_such_file_or_directory) return;
      for (const Move& undone : std::views::reverse(done)) std::ignore = fs::rename(undone.to, undone.from);
      check(error, "replace", departs ? move.from : move.to);
    };
    for (const Move& move : departures_) make(move, /*departs=*/true);
    for (const Move& move : arrivals_) make(move, /*departs=*/false);
  });
  *this = {};
}

void replace_files(const std::string& folder, const std::vector<SourceFile>& files) {
  Replacement replacement;
  replacement.add(folder, files);
  replacement.commit();
}

void replace_file(const std::string& path, llvm::StringRef bytes) {
  Replacement replacement;
  replacement.add_named(path, bytes);
  replacement.commit();
}

}  // namespace ingot
