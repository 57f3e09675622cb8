// Compiles cases, runs them and compares with their stored answers.
#pragma once

#include <span>

#include "passes/pipeline.h"
#include "tests/conformance/cases.h"

namespace ingot::conformance {

// These fill in how each case went.

/// Runs the graphs as read, so it checks the reader alone.
void evaluate_cases(std::span<Case> cases);
/// Runs the emitted code, many cases to a build and two builds at a time.
void run_cases(std::span<Case> cases, const PipelineOptions& options);

}  // namespace ingot::conformance
