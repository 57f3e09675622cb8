// The table that lets a tensor stand in for strings or maps.
#pragma once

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

}  // namespace ingot
