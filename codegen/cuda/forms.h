// One printer for each form of grid.
#pragma once

#include "codegen/cuda/threads.h"
#include "codegen/functions.h"

namespace ingot {

/// A device function that does one block's part of a kernel. Without a grid, it does all of it.
Function print_device_function(const Kernel& kernel, const Program& program);

void print_elements(const BlockPrinter& out);
void print_transpose(const BlockPrinter& out);
void print_rows(const BlockPrinter& out);
void print_scan(const BlockPrinter& out);
void print_scatter(const BlockPrinter& out);
void print_merge(const BlockPrinter& out, const Program& program);
void print_cycles(const BlockPrinter& out);
void print_mirror(const BlockPrinter& out);
void print_contraction(const BlockPrinter& out);

}  // namespace ingot
