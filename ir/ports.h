// What callers are told of inputs and outputs besides their types. None of it changes what is computed.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ingot {

/// Each element of the tensor is a position in `names`, or else each position along its last axis has a name.
struct Labels {
  std::vector<std::string> names;
  bool of_columns = false;

  bool operator==(const Labels&) const = default;
};

/// By the output's name.
using OutputLabels = std::map<std::string, Labels>;

/// An element q stands for the real number scale * (q - zero_point).
struct Quantization {
  float scale = 1;
  int64_t zero_point = 0;

  bool operator==(const Quantization&) const = default;
};

/// By the input's or output's name.
using PortQuantization = std::map<std::string, Quantization>;

}  // namespace ingot
