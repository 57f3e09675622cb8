#include "driver/progress.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Process.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <vector>

#include "ir/readable.h"

namespace ingot {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* kBlankLine = "\r\x1b[K";
constexpr size_t kUsualColumns = 80;

struct Line {
  std::mutex mutex;
  std::vector<std::string> work;
  Clock::time_point start;
  bool shown = false;

  void erase() {
    if (std::exchange(shown, false)) llvm::errs() << kBlankLine;
  }

  // A line that wrapped could not be erased.
  void paint() {
    const auto spent = Clock::now() - start;
    if (work.empty() || spent < 500ms) return;
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const std::string text = cat("ingot: [", spent / 1s, " s] ", join(work, ": "));
    llvm::errs() << cat(kBlankLine, text.substr(0, (window.ws_col > 0 ? window.ws_col : kUsualColumns) - 1));
    shown = true;
  }
};

Line line;

void keep_painting(const std::stop_token& stop) {
  // A time limit's alarm must interrupt the thread that waits for the child.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  std::condition_variable_any never;
  std::unique_lock lock(line.mutex);
  while (!never.wait_for(lock, stop, 250ms, [&] { return stop.stop_requested(); })) line.paint();
}

}  // namespace

Progress::Progress(std::string work) {
  const std::lock_guard lock(line.mutex);
  if (line.work.empty()) line.start = Clock::now();
  line.work.push_back(std::move(work));
}

Progress::~Progress() {
  const std::lock_guard lock(line.mutex);
  line.work.pop_back();
  if (line.work.empty()) line.erase();
}

ProgressDisplay::ProgressDisplay() {
  if (llvm::errs().is_displayed() && llvm::sys::Process::GetEnv("TERM") != "dumb")
    painter_ = std::jthread(keep_painting);
}

void tell(const std::string& text) {
  if (text.empty()) return;
  const std::lock_guard lock(line.mutex);
  line.erase();
  // No name may start a message of its own.
  llvm::errs() << join(llvm::split(printable(text), "\ningot: "), "\\0Aingot: ");
}

}  // namespace ingot
