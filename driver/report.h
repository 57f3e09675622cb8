// What `inspect` and `bench` print.
#pragma once

#include "driver/state_report.h"
#include "ir/target.h"

namespace ingot {

std::string describe_program(const Program& program, const std::vector<LikelyState>& likely, const Target& target,
                             bool json);
/// `samples` are sorted, in seconds.
std::string describe_timing(const std::vector<double>& samples, const Target& target, bool json);

}  // namespace ingot
