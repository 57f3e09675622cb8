// What the user may have meant by a name that does not exist.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace ingot {

/// The known name that is a slip away from `typed`, or else the only one that holds it. Empty if there is none.
std::string nearest_name(llvm::StringRef typed, const std::vector<std::string>& known);

/// The end of a message: `; did you mean 'name'?`, or nothing. `name_of` gives each item's name.
template <class Range, class NameOf>
std::string did_you_mean(llvm::StringRef typed, const Range& items, NameOf name_of) {
  std::vector<std::string> known;
  for (const auto& item : items) known.emplace_back(name_of(item));
  const std::string nearest = nearest_name(typed, known);
  return nearest.empty() ? "" : "; did you mean '" + nearest + "'?";
}

template <class Range>
std::string did_you_mean(llvm::StringRef typed, const Range& names) {
  return did_you_mean(typed, names, [](const auto& name) { return std::string(name); });
}

}  // namespace ingot
