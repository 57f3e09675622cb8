#include "passes/rewrites.h"

#include <optional>

namespace ingot {
namespace {

struct Count {
  std::string pass;
  size_t allowed;
  bool running = false;
  std::vector<Rewrite> made;
};

// Graph passes take no options, and so could be given no counter.
thread_local std::optional<Count> count;

}  // namespace

RewriteLimit::RewriteLimit(std::string pass, size_t allowed) { count = Count{std::move(pass), allowed}; }

RewriteLimit::~RewriteLimit() { count.reset(); }

std::vector<Rewrite> RewriteLimit::made() const { return count ? count->made : std::vector<Rewrite>{}; }

bool rewrites_are_limited() { return count.has_value(); }

void begin_pass(const char* name) {
  if (count) count->running = count->pass == name;
}

bool may_rewrite() { return !count || !count->running || count->made.size() < count->allowed; }

bool admit_rewrite(const std::string& what, const std::vector<std::string>& sources) {
  if (!may_rewrite()) return false;
  if (count && count->running) count->made.push_back({what, sources});
  return true;
}

}  // namespace ingot
