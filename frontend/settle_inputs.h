// Gives each declared input its type, from the user's flags and example arrays, before any graph is made.
#pragma once

#include "frontend/inputs.h"

namespace ingot::frontend {

using Examples = std::map<std::string, Tensor>;

/// In quotes, for a message.
std::string listed(const Names& names);
/// Ends a message about a name that is none of these.
std::string what_there_is(const std::string& typed, const Names& names);
/// Throws if a flag names a size or an input that the model lacks.
void check_flags(const std::vector<DeclaredInput>& declared, const ReadOptions& options);
/// The output of each input that --state names.
std::map<std::string, std::string> state_pairs(const std::vector<DeclaredInput>& declared, const ReadOptions& options);
/// By the input's name. Fills `input_of` as in Model.
Examples match_examples(std::vector<DeclaredInput> declared, const ReadOptions& options,
                        std::map<std::string, std::string>& input_of);
/// A cache starts empty, whatever least length the user gave it.
ReadOptions with_empty_caches(const std::vector<DeclaredInput>& declared, ReadOptions options);
/// Adds to the run-time sizes, and to the model's notes.
std::vector<Input> settle(const std::vector<DeclaredInput>& declared, const ReadOptions& options,
                          std::vector<Size>& sizes, Model& model);
/// Throws unless the examples agree with each other and with the sizes' ranges.
void check_sizes(const std::vector<Input>& inputs, std::vector<Size> sizes);

}  // namespace ingot::frontend
