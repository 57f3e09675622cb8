// What `inspect` and `bench` print.
#pragma once

#include "ir/program.h"
#include "ir/target.h"

namespace ingot {

std::string describe_program(const Program& program, const Target& target, bool json);
/// `samples` are sorted, in seconds.
std::string describe_timing(const std::vector<double>& samples, const Target& target, bool json);

}  // namespace ingot
