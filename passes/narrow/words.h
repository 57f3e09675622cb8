// Lets the loop nest sum products of small integers in the instructions made for them: four bytes to a lane where the
// input has a run of them, and otherwise 16 bits. Floats that have been rounded to bfloat16 go two to a lane.
#pragma once

#include <array>

#include "ir/program.h"
#include "passes/pipeline.h"

namespace ingot {

/// The kernel's only reduction if that is a sum of products in i32, or else -1.
int integer_products(const Kernel& kernel);

struct Words {
  Kernel kernel;  ///< Normalized and tiled.
  double cycles = 0;
  /// If the weights are to be stored as words: their load, and where each element of each word is now.
  int weights = -1;
  std::vector<Axis> axes;
  Access elements;
};

/// The loads of the input and of the weights, if a sum's factors are only those, widened.
std::optional<std::array<Term, 2>> plain_factors(const Kernel& kernel, int sums, const Program& program);
/// Completes `words` by the kernel, in which each product has become `dot` of the input's word and the weights'.
Words with_word_products(Words words, Kernel kernel, int sums, const std::function<int(Kernel&)>& add_input,
                         Term weights, Idiom dot);

/// The kernel must not have been scheduled.
std::optional<Words> find_words(const Kernel& kernel, const Program& program, const PipelineOptions& options);
/// Stores the weights, and gives the kernel.
Kernel adopt_words(Words words, Program& program);

/// Whether one instruction multiplies bytes and adds them to a lane.
bool has_dot_products(const Target& target);
/// The same, of unsigned bytes by signed ones.
bool multiplies_mixed_bytes(const Target& target);
/// The same, of pairs of bfloat16 numbers.
bool multiplies_pairs(const Target& target);

}  // namespace ingot
