#include "driver/files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <csignal>
#include <tuple>

namespace ingot {
namespace {

namespace fs = llvm::sys::fs;

volatile std::sig_atomic_t interrupted = 0;

void check(std::error_code error, llvm::StringRef action, llvm::StringRef path) {
  if (error) fail("cannot ", action, " ", path, ": ", error.message());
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

template <class Contents>
static void write_contents(const std::string& path, const Contents& contents) {
  int descriptor = -1;
  check(fs::openFileForWrite(path, descriptor), "write", path);
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << contents;
  out.close();
  const std::error_code error = out.error();
  out.clear_error();  // Or the stream would abort the program.
  check(error, "write", path);
}

void write_file(const std::string& path, llvm::StringRef bytes) { write_contents(path, bytes); }

void make_folder(const std::string& path) {
  check(fs::create_directories(path, /*IgnoreExisting=*/true, fs::all_all), "make the folder", path);
  require(fs::is_directory(path), path, " is not a folder");
}

void replace_files(const std::string& folder, const std::vector<SourceFile>& files) {
  make_folder(folder);
  std::vector<std::string> drafts;
  const auto remove_drafts = llvm::make_scope_exit([&] {
    for (const std::string& draft : drafts) std::ignore = fs::remove(draft);
  });
  for (const SourceFile& file : files) {
    const std::string path = path_in(folder, file.name);
    require(!fs::is_directory(path), "cannot write ", path, ": it is a folder");
    if (file.name.find('/') != std::string::npos) make_folder(llvm::sys::path::parent_path(path).str());
    llvm::SmallString<32> suffix;
    fs::createUniquePath(".%%%%%%%%.tmp", suffix, /*MakeAbsolute=*/false);
    drafts.push_back(cat(path, suffix));
    write_contents(drafts.back(), file);
  }
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string path = path_in(folder, files[i].name);
    check(fs::rename(drafts[i], path), "write", path);
  }
}

void remove_stale_sources(const std::string& folder, const std::string& name, const std::vector<SourceFile>& kept) {
  const llvm::Regex emitted(cat("^", name, "(\\.cpp|\\.cu|_kernels\\.cuh|_(arena|self_test|pool)\\.cpp|_(self_test|ops|pool|runtime|path_[a-z0-9_]+)\\.h)$"));
  std::vector<std::string> stale;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end && !error; entry.increment(error)) {
    const std::string file = llvm::sys::path::filename(entry->path()).str();
    if (emitted.match(file) && std::ranges::count(kept, file, &SourceFile::name) == 0) stale.push_back(entry->path());
  }
  for (const std::string& path : stale) {
    if (fs::is_regular_file(path) && read_file(path).starts_with(banner_start(name))) check(fs::remove(path), "remove", path);
  }
}

TemporaryFolder::TemporaryFolder() {
  llvm::SmallString<128> parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  path_ = path_in(parent, "ingot-XXXXXX");
  // LLVM's own function would open the folder to the user's group.
  if (mkdtemp(path_.data()) == nullptr) check(llvm::errnoAsErrorCode(), "make a temporary folder in", parent);
  earlier_handler_ = std::signal(SIGINT, [](int) { interrupted = 1; });
}

TemporaryFolder::~TemporaryFolder() {
  std::ignore = fs::remove_directories(path_);
  std::signal(SIGINT, earlier_handler_);
  if (interrupted != 0) std::raise(SIGINT);
}

}  // namespace ingot
