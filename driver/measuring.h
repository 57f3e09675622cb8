// The steps that `bench` and `report --profile` share.
#pragma once

#include "driver/bench_report.h"
#include "driver/job.h"

namespace ingot {

/// Throws if the target cannot be timed here. Without --inputs, it gives the job made-up ones.
Harness build_to_measure(const Arguments& arguments, Job& job);
/// The calls to measure, for each of the harness's models.
std::vector<Steps> calls_to_measure(const Job& job, const Harness& harness);
/// With --profile, it has what each kernel takes.
BenchReport begin_report(const Arguments& arguments, const Harness& harness, size_t model, const Steps& steps);

}  // namespace ingot
