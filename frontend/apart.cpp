#include "frontend/apart.h"

#include <fcntl.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/MemoryBuffer.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ir/error.h"

namespace ingot::frontend {
namespace {

// The last byte of an answer says what the rest is.
constexpr llvm::StringLiteral kResult = "r", kRefusal = "e";

[[noreturn]] void answer(llvm::function_ref<std::string()> work, rlim_t seconds, int descriptor) {
  const rlimit time{seconds, seconds}, no_core{0, 0};
  setrlimit(RLIMIT_CPU, &time);
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  try {
    out << work() << kResult;
  } catch (const Error& error) {
    out << error.what() << kRefusal;
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

std::optional<std::string> run_apart(llvm::function_ref<std::string()> work, int seconds) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot make a pipe: ", llvm::sys::StrError());
  const pid_t child = fork();
  if (child == 0) {
    close(ends[0]);
    answer(work, seconds, ends[1]);
  }
  const std::string reason = llvm::sys::StrError();
  close(ends[1]);
  const auto received = llvm::MemoryBuffer::getOpenFile(ends[0], "", /*FileSize=*/-1);
  close(ends[0]);
  require(child > 0, "cannot start a process: ", reason);
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  llvm::StringRef text = status == 0 && received ? (*received)->getBuffer() : "";
  if (text.consume_back(kRefusal)) fail(text);
  return text.consume_back(kResult) ? std::optional(text.str()) : std::nullopt;
}

}  // namespace ingot::frontend
