// What each command does.
#pragma once

#include "driver/arguments.h"

namespace ingot {

/// Does what a command line asks. Results go to standard output, and notes and refusals to standard error.
Exit run_program(int argc, const char* const* argv);

// Each is in the file of its name.
void compile(const Arguments& arguments);
void inspect(const Arguments& arguments);
void report(const Arguments& arguments);
bool verify(const Arguments& arguments);
void bench(const Arguments& arguments);
void build_module(Arguments arguments);

}  // namespace ingot
