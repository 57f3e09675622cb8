#include "passes/sources.h"

#include <algorithm>

namespace ingot {
namespace {

// At each end. Both together are more than a kernel has terms.
constexpr std::ptrdiff_t kKeptSources = 128;

}  // namespace

void merge_sources(std::vector<std::string>& sources, const std::vector<std::string>& more) {
  const auto known = std::ssize(sources);
  for (const std::string& name : more) {
    if (std::count(sources.begin(), sources.begin() + known, name) == 0) sources.push_back(name);
  }
  if (std::ssize(sources) > 2 * kKeptSources)
    sources.erase(sources.begin() + kKeptSources, sources.end() - kKeptSources);
}

}  // namespace ingot
