// One line on a terminal that says what is taking so long. Anywhere else, nothing is written.
#pragma once

#include <string>
#include <thread>

#include "ir/error.h"

namespace ingot {

/// Names the work that goes on while it lives. Those that are alive together share the line, outermost first.
class Progress {
 public:
  explicit Progress(std::string work);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();
};

/// While this lives, work that has taken half a second is shown on standard error, if that is a terminal.
class ProgressDisplay {
 public:
  ProgressDisplay();

 private:
  std::jthread painter_;
};

/// Writes to standard error, clear of the line of progress.
void tell(const std::string& text);

template <class... Parts>
void note(const Parts&... parts) {
  tell(cat("ingot: note: ", parts..., '\n'));
}

}  // namespace ingot
