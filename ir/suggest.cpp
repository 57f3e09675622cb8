#include "ir/suggest.h"

#include <algorithm>

namespace ingot {
namespace {

constexpr size_t kShortestPart = 3;

/// In half edits, so that two letters swapped are nearer than any one letter changed. Case counts for nothing.
size_t distance(const std::string& typed, llvm::StringRef name, unsigned most_edits) {
  const std::string known = name.lower();
  const unsigned edits = llvm::StringRef(typed).edit_distance(known, /*AllowReplacements=*/true, most_edits + 1);
  return edits == 2 && std::ranges::is_permutation(typed, known) ? 1 : size_t{2} * edits;
}

}  // namespace

std::string nearest_name(llvm::StringRef typed, const std::vector<std::string>& known) {
  const std::string lower = typed.lower();
  // A flag's dashes earn it no more slips.
  const llvm::StringRef letters = llvm::StringRef(lower).ltrim('-');
  const auto most_edits = static_cast<unsigned>((letters.size() + 1) / 3);
  std::string nearest;
  size_t least = size_t{2} * most_edits + 1;
  std::vector<std::string> holders;
  for (const std::string& name : known) {
    if (name == typed) return "";
    if (const size_t apart = distance(lower, name, most_edits); apart < least) {
      least = apart;
      nearest = name;
    }
    if (letters.size() >= kShortestPart && llvm::StringRef(name).contains_insensitive(letters)) holders.push_back(name);
  }
  return nearest.empty() && holders.size() == 1 ? holders[0] : nearest;
}

}  // namespace ingot
