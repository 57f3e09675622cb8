// What each command does.
#pragma once

#include "driver/arguments.h"

namespace ingot {

/// Results go to standard output and notes to standard error. A refusal is thrown as an Error.
Exit run_command(const Arguments& arguments);

}  // namespace ingot
