// Where a layer's tensors are too large for the caches, consecutive layers go through their rows together, so that what
// lies between them never reaches main memory. Depthwise and pointwise layers, which do little with each byte, gain
// most.
#include <llvm/ADT/STLExtras.h>

#include "ir/work.h"
#include "passes/caches.h"
#include "passes/memory/band_loop.h"
#include "passes/passes.h"
#include "passes/recipes.h"

namespace ingot {
namespace {

constexpr int kMostKernels = 32;
constexpr int64_t kMostHeight = 128;
// Of the rows and weights in a loop. It is the same for any number of threads, since bands can reorder a sum.
constexpr double kMostLoopBytes = 4 * kBlockBytes;
constexpr double kCyclesPerCall = 100;
// Each call fetches its weights again, and ends in a part of a tile.
constexpr double kCyclesPerWeightByte = 0.04;
constexpr double kLeastCyclesSaved = 1e5;

struct Measured {
  std::vector<Sweep> sweeps;
  double cycles = 0, read = 0, written = 0, weights = 0;

  /// The cycles that are lost to fetching some of its bytes.
  double stall(double bytes) const { return with_fetching(cycles, missed_share(read + written) * bytes) - cycles; }
};

class Finder {
 public:
  Finder(Program& program, const PipelineOptions& options)
      : program_(program), options_(options), lives_(lifetimes(program)) {}

  std::vector<PlacedLoop> run() {
    std::vector<PlacedLoop> loops;
    for (int first = 0; first < std::ssize(program_.steps); ++first) {
      best_ = {};
      if (!is_large(first)) continue;
      for (const Sweep& sweep : layer(first).sweeps) {
        for (int64_t height = 1; height <= std::min(kMostHeight, sweep.rows / 2); height *= 2)
          grow(first, sweep, height);
      }
      if (!best_.loop) continue;
      loops.push_back({first, *best_.loop});
      first += static_cast<int>(best_.loop->members().size()) - 1;
    }
    return loops;
  }

 private:
  const Kernel& kernel(int step) const { return program_.steps[step].kernel; }

  bool is_large(int step) const {
    return program_.steps[step].kind == Step::Kind::Call &&
           missed_share(2 * static_cast<double>(program_.buffers[kernel(step).store().buffer].bytes())) > 0;
  }

  const Measured& layer(int step) {
    const auto [entry, added] = layers_.try_emplace(step);
    if (added && step < std::ssize(program_.steps) && program_.steps[step].kind == Step::Kind::Call)
      entry->second = measure(kernel(step));
    return entry->second;
  }

  // Stages have blocks of their own. Rows that lie innermost would wrap inside the vectors.
  Measured measure(const Kernel& made) {
    const Buffer result = program_.buffers[made.store().buffer];
    Measured found{sweeps_of(made, program_), work_of(program_, made).operations / 2 / options_.target.lanes};
    const int innermost = result.inner_axis >= 0 ? result.inner_axis : result.type.rank() - 1;
    std::erase_if(found.sweeps, [&](const Sweep& sweep) { return sweep.sums() || sweep.stored_axis == innermost; });
    if (!found.sweeps.empty() && takes_stages(made, program_, options_)) found.sweeps.clear();
    found.written = static_cast<double>(result.bytes());
    std::set<int> seen;
    for (const Term& term : made.terms) {
      if (term.kind != Term::Kind::Load || !seen.insert(term.buffer).second) continue;
      const Buffer& operand = program_.buffers[term.buffer];
      (operand.storage == Storage::Weight ? found.weights : found.read) += static_cast<double>(operand.bytes());
    }
    return found;
  }

  void grow(int first, const Sweep& sweep, int64_t height) {
    BandLoop loop(sweep, kernel(first).store().buffer, height);
    for (int last = first + 1; last - first < kMostKernels; ++last) {
      if (layer(last).sweeps.empty() || !loop.add(layer(last).sweeps, kernel(last).store().buffer)) return;
      const double saved = cycles_saved(loop, first);
      if (saved < 0 && last > first + 2) return;
      if (saved > best_.saved) best_ = {loop, saved};
    }
  }

  double cycles_saved(const BandLoop& loop, int first) {
    const Interval span{first, first + std::ssize(loop.members()) - 1};
    const auto is_held = [&](int id) { return is_private(id, span, lives_, program_); };
    double saved = 0, held = 0;
    for (const auto& [position, member] : llvm::enumerate(loop.members())) {
      const Measured& made = layer(first + static_cast<int>(position));
      double fetched = is_held(member.result) ? 0 : made.written;
      for (const Sweep::Read& read : member.sweep->reads) {
        if (!loop.streams().contains(read.buffer))
          fetched += static_cast<double>(program_.buffers[read.buffer].bytes());
      }
      const double calls = static_cast<double>(member.sweep->rows) / static_cast<double>(member.pace.height);
      saved += made.stall(made.read + made.written) - made.stall(fetched) -
               calls * (kCyclesPerCall + kCyclesPerWeightByte * made.weights);
      held += made.weights +
              (is_held(member.result) ? static_cast<double>(loop.narrowed(member.result, program_).bytes()) : 0);
    }
    return held > kMostLoopBytes ? -1 : saved;
  }

  Program& program_;
  const PipelineOptions& options_;
  const std::vector<std::optional<Interval>> lives_;
  std::map<int, Measured> layers_;
  struct {
    std::optional<BandLoop> loop;
    double saved = kLeastCyclesSaved;
  } best_;
};

}  // namespace

void cache_bands(Program& program, const PipelineOptions& options) {
  if (!suits_stages(options)) return;
  Finder finder(program, options);
  std::vector<PlacedLoop> loops = finder.run();
  std::erase_if(loops, [&](const PlacedLoop& placed) { return !admit_loop(placed, program); });
  if (loops.empty()) return;
  program = with_loops(std::move(program), loops);
  validate_bands(program);
}

}  // namespace ingot
