// Where a graph branches, the order of its kernels decides how much is alive at once. A beam search tries the orders
// that keep every kernel within a window of its place. The model's own order stays wherever nothing is gained.
#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "passes/gpu/passes.h"
#include "passes/pipeline.h"
#include "passes/rewrites.h"

namespace ingot {
namespace {

constexpr size_t kBeamWidth = 24;
constexpr int kWindow = 64;

/// The steps that have run: all below `base`, and of the next ones those in `mask`.
struct Done {
  int base = 0;
  uint64_t mask = 0;

  bool has(int step) const { return step < base || (step - base < kWindow && (mask >> (step - base) & 1) != 0); }
  Done with(int step) const {
    const uint64_t more = mask | uint64_t{1} << (step - base);
    const int run = std::countr_one(more);
    return {base + run, run == kWindow ? 0 : more >> run};
  }
  /// The steps are in rising order.
  bool has_all(const std::vector<int>& steps) const {
    return std::all_of(std::ranges::lower_bound(steps, base), steps.end(), [&](int step) { return has(step); });
  }
  bool has_any(const std::vector<int>& steps) const {
    return std::any_of(steps.begin(), std::ranges::lower_bound(steps, base + kWindow),
                       [&](int step) { return has(step); });
  }
  auto operator<=>(const Done&) const = default;
};

/// The start of an order.
struct Path {
  Done done;
  int64_t live = 0;           ///< In bytes, after the last step.
  int64_t use = 0, peak = 0;  ///< In the last step, and in any since all orders met.
  int step = -1;
  size_t before = 0;  ///< In the beam of one step fewer.
};

class Orderer {
 public:
  explicit Orderer(Program& program)
      : program_(program), users_(program.buffers.size()), uses_(program.steps.size()), needs_(program.steps.size()) {
    for (const Buffer& buffer : program.buffers) bytes_.push_back(buffer.bytes());
    for (int now = 0; now < std::ssize(program.steps); ++now) note_uses(now);
    find_needs();
    const auto lives = lifetimes(program);
    for (int id = 0; id < std::ssize(lives); ++id) {
      const std::optional<Interval>& life = lives[id];
      if (!life || !program.in_arena(id)) continue;
      // A loop's brackets hold on to what enters or leaves it.
      for (const int64_t end : {life->lo, life->hi}) add_use(static_cast<int>(end), id);
      if (life->lo < 0) given_ += bytes_[id];
    }
  }

  /// With `everywhere`, lesser peaks are lowered too, since bands and overlaps may yet make them the highest.
  void run(bool everywhere) {
    const std::vector<Path> found = search();
    std::vector<Path> own = {{.live = given_}};
    for (int now = 0; now < std::ssize(program_.steps); ++now) own.push_back(extend(own.back(), now));
    const auto peak = [](std::span<const Path> paths) { return std::ranges::max(paths, {}, &Path::use).use; };
    const int64_t harmless = everywhere ? 0 : peak(found);
    std::vector<Step> steps;
    for (size_t start = 1, end = 1; end < own.size(); ++end) {
      if (found[end].done != own[end].done) continue;
      const std::span<const Path> before(&own[start], end + 1 - start), after(&found[start], end + 1 - start);
      const bool moves = peak(before) > std::max(peak(after), harmless) &&
                         admit_rewrite("reorders a run of kernels", program_.steps[after[0].step].kernel.sources);
      for (const Path& path : moves ? after : before) steps.push_back(std::move(program_.steps[path.step]));
      start = end + 1;
    }
    program_.steps = std::move(steps);
  }

 private:
  void add_use(int step, int id) {
    const auto place = std::ranges::lower_bound(users_[id], step);
    if (place != users_[id].end() && *place == step) return;
    users_[id].insert(place, step);
    if (step >= 0 && step < std::ssize(uses_)) uses_[step].push_back(id);
  }

  void note_uses(int now) {
    for (const Term& term : program_.steps[now].kernel.terms) {
      if (term.touches_memory() && program_.in_arena(term.buffer)) add_use(now, term.buffer);
    }
  }

  // State and the pairs of --in-place will share memory, and a failure must come before a state changes. So they all
  // count as one buffer, which whatever may fail reads.
  void find_needs() {
    const int shared = static_cast<int>(program_.buffers.size());
    std::vector<int> home(shared), writer(shared + 1, -1);
    std::iota(home.begin(), home.end(), 0);
    for (const auto& [input, output] : program_.shared) home[input] = home[output] = shared;
    for (const StateBuffers& state : program_.states) home[state.before] = home[state.after] = shared;
    std::vector<std::vector<int>> readers(shared + 1);
    int barrier = -1;
    for (int now = 0; now < std::ssize(needs_); ++now) {
      const Step& step = program_.steps[now];
      std::set<int> needs = {barrier};
      const auto read = [&](int id) {
        needs.insert(writer[id]);
        readers[id].push_back(now);
      };
      if (step.kind == Step::Kind::Call) {
        if (step.can_fail()) read(shared);
        for (const Term& term : step.kernel.terms) {
          if (term.touches_memory()) read(home[term.buffer]);
        }
        for (const Term& term : step.kernel.terms) {
          if (term.kind != Term::Kind::Store) continue;
          std::ranges::copy(std::exchange(readers[home[term.buffer]], {}), std::inserter(needs, needs.end()));
          writer[home[term.buffer]] = now;
        }
      } else {
        while (++barrier < now) needs.insert(barrier);
      }
      needs.erase(now);
      needs_[now].assign(needs.begin(), needs.end());
    }
  }

  bool replaces(const Kernel& kernel, int operand) const {
    const Term& store = kernel.store();
    return program_.buffers[operand].type == program_.buffers[store.buffer].type &&
           std::ranges::all_of(kernel.terms,
                               [&](const Term& term) { return term.buffer != operand || term.access == store.access; });
  }

  Path extend(const Path& path, int step) const {
    const Done done = path.done.with(step);
    const Step& next = program_.steps[step];
    int64_t born = 0, freed = 0, reused = 0;
    for (const int id : uses_[step]) {
      const int64_t bytes = bytes_[id];
      const bool is_new = !path.done.has_any(users_[id]);
      if (is_new) born += bytes;
      if (!done.has_all(users_[id])) continue;
      freed += bytes;
      if (!is_new && next.has_kernel() && replaces(next.kernel, id)) reused = bytes;
    }
    const int64_t use = path.live + std::max<int64_t>(born - reused, 0);
    return {done, path.live + born - freed, use, std::max(path.peak, use), step};
  }

  std::vector<Path> grow(const std::vector<Path>& beam) const {
    std::vector<Path> grown;
    for (size_t k = 0; k < beam.size(); ++k) {
      const Done done = beam[k].done;
      for (int step = done.base; step < std::min<int64_t>(done.base + kWindow, std::ssize(needs_)); ++step) {
        if (!done.has(step) && done.has_all(needs_[step])) grown.emplace_back(extend(beam[k], step)).before = k;
      }
    }
    std::ranges::stable_sort(grown, {}, [](const Path& path) { return std::pair(path.peak, path.live); });
    std::set<Done> seen;
    std::vector<Path> best;
    for (const Path& path : grown) {
      if (best.size() < kBeamWidth && seen.insert(path.done).second) best.push_back(path);
    }
    // Where all orders meet, what came before no longer counts.
    if (best.size() == 1) best[0].peak = 0;
    return best;
  }

  /// Every start of the best order, from the empty one on.
  std::vector<Path> search() const {
    std::vector<std::vector<Path>> beams = {{{.live = given_}}};
    while (beams.size() <= needs_.size()) beams.push_back(grow(beams.back()));
    std::vector<Path> order(beams.size());
    for (size_t count = beams.size(), k = 0; count-- > 0; k = order[count].before) order[count] = beams[count][k];
    return order;
  }

  Program& program_;
  // Arena buffers by step, and the other way round. The caller's turns are the steps before the first and after the
  // last.
  std::vector<std::vector<int>> users_, uses_;
  std::vector<std::vector<int>> needs_;  // The steps that each must follow.
  Ints bytes_;                           // By buffer.
  int64_t given_ = 0;                    // The bytes alive at the start.
};

}  // namespace

void order_kernels(Program& program, const PipelineOptions& options) {
  if (options.target.is_gpu()) return order_by_depth(program);
  Orderer(program).run(options.target.is_microcontroller() || options.max_ram);
}

}  // namespace ingot
