#include "driver/checking/bisect.h"

#include <algorithm>
#include <bit>

#include "driver/progress.h"
#include "frontend/stream/copier.h"

namespace ingot {
namespace {

constexpr size_t kNoLimit = SIZE_MAX;

/// The least count from 0 to `most` that does not pass. `most` is known not to.
size_t first_wrong(const std::string& what, size_t most, const std::function<bool(size_t)>& passes) {
  size_t least = 0;
  while (least < most) {
    const Progress progress(cat("bisecting ", what, ", at most ", std::bit_width(most - least), " more"));
    const size_t middle = least + (most - least) / 2;
    if (passes(middle)) {
      least = middle + 1;
    } else {
      most = middle;
    }
  }
  return most;
}

class Bisector {
 public:
  Bisector(const Checker& checker, const Verdict& wrong)
      : checker_(checker), wrong_(wrong), options_(checker.subject().options) {
    options_.dump = nullptr;
    for (const PassInfo& pass : optional_passes()) {
      if (options_.runs(pass.name)) passes_.push_back(pass.name);
    }
  }

  Culprit run() const {
    const size_t count =
        first_wrong("passes", passes_.size(), [&](size_t tried) { return passes(with_first(tried), "", kNoLimit); });
    if (count == 0) return {};
    Culprit culprit{passes_[count - 1]};
    find_rewrite(with_first(count), culprit);
    const Progress progress("trying without " + culprit.pass);
    PipelineOptions others = options_;
    others.disabled.insert(culprit.pass);
    culprit.disabling_mends = passes(others, "", kNoLimit);
    return culprit;
  }

 private:
  PipelineOptions with_first(size_t count) const {
    PipelineOptions options = options_;
    options.disabled.insert(passes_.begin() + static_cast<std::ptrdiff_t>(count), passes_.end());
    return options;
  }

  bool passes(const PipelineOptions& options, const std::string& pass, size_t rewrites) const {
    const RewriteLimit limit(pass, rewrites);
    return checker_.check(options, &wrong_).passes;
  }

  std::vector<Rewrite> rewrites_of(const std::string& pass, const PipelineOptions& options) const {
    const RewriteLimit limit(pass, kNoLimit);
    try {
      run_pipeline(frontend::Copier().copy(*checker_.subject().graph), options);
    } catch (const Error&) {
      return limit.made();  // The fault is one that a validator sees.
    }
    return limit.made();
  }

  void find_rewrite(const PipelineOptions& options, Culprit& culprit) const {
    const std::vector<Rewrite> all = rewrites_of(culprit.pass, options);
    culprit.count = all.size();
    culprit.number =
        first_wrong(culprit.pass, all.size(), [&](size_t tried) { return passes(options, culprit.pass, tried); });
    if (culprit.number > 0) culprit.rewrite = all[culprit.number - 1];
  }

  const Checker& checker_;
  const Verdict& wrong_;
  PipelineOptions options_;
  std::vector<std::string> passes_;
};

}  // namespace

Culprit bisect(const Checker& checker, const Verdict& wrong) { return Bisector(checker, wrong).run(); }

}  // namespace ingot
