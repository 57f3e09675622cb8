// Prints a program's steps as CUDA kernels, and the host's statements that launch them.
#pragma once

#include "codegen/files.h"
#include "codegen/functions.h"

namespace ingot {

/// The device code of one source file.
struct DeviceCode {
  FunctionTable functions;
  Code kernels;
  std::vector<std::string> kernel_names;
};

/// The statements in `host` use a `Launcher` called `launch`, and the parameters of the model's function.
void print_run_launches(const Program& program, const Interface& interface, DeviceCode& device, Code& host);
void print_reset_launches(const Program& program, const Interface& interface, DeviceCode& device, Code& host);

}  // namespace ingot
