// Counts the single rewrites of one pass, and stops it after some number, so that a wrong one can be found.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ingot {

struct Rewrite {
  std::string what;
  std::vector<std::string> sources;  ///< The model's own nodes.
};

/// While this lives, the named pass makes only its first `allowed` rewrites on this thread.
class RewriteLimit {
 public:
  RewriteLimit(std::string pass, size_t allowed);
  RewriteLimit(const RewriteLimit&) = delete;
  RewriteLimit& operator=(const RewriteLimit&) = delete;
  ~RewriteLimit();

  std::vector<Rewrite> made() const;
};

bool rewrites_are_limited();
/// The rewrites from here on are this pass's, even if it has another pass make them.
void begin_pass(const char* name);

/// A pass asks before each rewrite that it could leave out. It is refused only under a limit.
bool admit_rewrite(const std::string& what, const std::vector<std::string>& sources);
/// For a rule that cannot know beforehand whether it will fire: whether `admit_rewrite` would be true.
bool may_rewrite();

}  // namespace ingot
