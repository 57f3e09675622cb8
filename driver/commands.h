// What each command does.
#pragma once

#include "driver/arguments.h"

namespace ingot {

/// Does what a command line asks. Results go to standard output, and notes and refusals to standard error.
Exit run_program(int argc, const char* const* argv);

}  // namespace ingot
