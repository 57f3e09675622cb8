#include "driver/nvrtc.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Regex.h>

#include "driver/files.h"
#include "driver/shared_library.h"

namespace ingot {
namespace {

/// What the assembler says of each kernel.
std::string compile_verbosely(const std::string& path, const std::string& architecture) {
  const std::string home = llvm::sys::Process::GetEnv("CUDA_HOME").value_or("/usr/local/cuda");
  SharedLibrary nvrtc(path_in(home, "lib64/libnvrtc.so"),
                      "--check needs NVRTC; install the CUDA toolkit, or name its folder in CUDA_HOME");
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // A result from the driver's cache comes without the figures.
  const std::string source = cat("#include \"", llvm::sys::path::filename(path), "\"\n");
  void* program = nullptr;
  require(nvrtc.call("nvrtcCreateProgram", &program, source.c_str(), "check.cu", 0, nullptr, nullptr) == 0,
          "NVRTC does not start");
  const auto destroy = llvm::make_scope_exit([&] { nvrtc.call("nvrtcDestroyProgram", &program); });

  std::vector<std::string> options = {"--std=c++17", "--ptxas-options=--verbose", "--gpu-architecture=" + architecture};
  for (const std::string& folder :
       {llvm::sys::path::parent_path(path).str(), path_in(home, "include"), path_in(home, "include/cccl")}) {
    options.push_back("--include-path=" + folder);
  }
  const auto words = llvm::to_vector(llvm::map_range(options, [](const std::string& word) { return word.c_str(); }));
  const int error = nvrtc.call("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data());
  size_t length = 0;
  nvrtc.call("nvrtcGetProgramLogSize", program, &length);
  std::vector<char> log(length + 1);
  nvrtc.call("nvrtcGetProgramLog", program, log.data());
  require(error == 0, "NVRTC cannot compile ", path, " for ", architecture, ":\n", log.data());
  return log.data();
}

/// The assembler leaves out some figures that are zero.
std::string figure(llvm::StringRef report, const char* unit) {
  llvm::SmallVector<llvm::StringRef> groups;
  return llvm::Regex(cat("([0-9]+) ", unit)).match(report, &groups) ? groups[1].str() : "0";
}

std::string plain_name(llvm::StringRef mangled) {
  const std::string full = llvm::Regex(R"(\(anonymous namespace\))").sub("", llvm::demangle(mangled));
  return llvm::StringRef(full).split('(').first.rsplit("::").second.str();
}

}  // namespace

std::string check_with_nvrtc(const std::string& path, const std::vector<std::string>& architectures) {
  constexpr const char* kRow = "{0,-7}  {1,9}  {2,12}  {3,11}  {4,13}  {5}\n";
  std::string table = llvm::formatv(kRow, "For", "Registers", "Shared bytes", "Stack bytes", "Spilled bytes", "Kernel");
  for (const std::string& architecture : architectures) {
    const std::string log = compile_verbosely(path, architecture);
    std::vector<std::pair<std::string, llvm::StringRef>> kernels;
    for (const llvm::StringRef report : llvm::drop_begin(llvm::split(log, "Compiling entry function '")))
      kernels.emplace_back(plain_name(report.split('\'').first), report);
    llvm::sort(kernels,
               [](const auto& a, const auto& b) { return llvm::StringRef(a.first).compare_numeric(b.first) < 0; });
    for (const auto& [name, report] : kernels) {
      table += llvm::formatv(kRow, architecture, figure(report, "registers"), figure(report, "bytes smem"),
                             figure(report, "bytes stack frame"), figure(report, "bytes spill stores"), name);
    }
  }
  return table;
}

}  // namespace ingot
