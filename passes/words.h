// Lets the loop nest sum products of small integers in the instructions made for them: four bytes to a lane where the
// input has a run of them, and otherwise 16 bits.
#pragma once

#include "ir/program.h"
#include "passes/pipeline.h"

namespace ingot {

/// The kernel's only reduction if that is a sum of products in i32, or else -1.
int integer_products(const Kernel& kernel);

struct Words {
  Kernel kernel;  ///< Normalized and tiled.
  double cycles = 0;
  /// If the weights are to be stored as words: their load, and where each byte of each word is now.
  int weights = -1;
  std::vector<Axis> axes;
  Access bytes;
};

/// The kernel must not have been scheduled.
std::optional<Words> find_words(const Kernel& kernel, const Program& program, const PipelineOptions& options);
/// Stores the weights, and gives the kernel.
Kernel adopt_words(Words words, Program& program);

/// Whether one instruction multiplies bytes and adds them to a lane.
bool has_dot_products(const Target& target);

}  // namespace ingot
