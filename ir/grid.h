// How a GPU's threads share the work of one kernel.
#pragma once

#include "ir/kernel.h"

namespace ingot {

/// Every block has this many, so that any kernels can share a launch.
constexpr int kBlockThreads = 256;
constexpr int kWarpThreads = 32;
/// The most blocks that wait for each other cheaply: on Hopper they form one cluster.
constexpr int kClusterBlocks = 8;
/// The most that one thread loads or stores at once. Every buffer is aligned to it.
constexpr int kWideBytes = 16;

struct Contraction;

/// The work is cut into `blocks` parts that need nothing of each other. A launch deals them out to the blocks it has.
struct Grid {
  enum class Form : uint8_t {
    Elements,   ///< A thread for each element, which does any reductions alone.
    Rows,       ///< A group reduces a row, and then shares its `inner` axes.
    Transpose,  ///< A block turns the `tiled` loads in shared memory, from the `inner` axis to the last.
    Scan,       ///< A group cumulates along the `inner` axes.
    Scatter,    ///< `group` threads if `across`, or else warps, each walk the `inner` axes and make their own updates.
    Merge,      ///< A thread finds one key's place among `group` sorted runs.
    Cycles,     ///< A roll in place: a thread moves all the elements of one cycle.
    Mirror,     ///< Half of a roll in place: a thread swaps two elements.
    Contraction,  ///< As `contraction` says.
  };
  Form form = Form::Elements;
  IndexExpr blocks = 1;
  int64_t shared_bytes = 0;
  bool small = false;   ///< It takes less time on a few blocks than a launch of its own would.
  int width = 1;        ///< How many neighbouring elements a thread takes at once.
  int repeats = 1;      ///< How many times it does so, each time a block's worth further on.
  int group = 1;        ///< How many threads work together. A power of two.
  bool across = false;  ///< Neighbouring threads are in neighbouring groups, not in the same one.
  int pieces = 1;       ///< How many groups repeat a row's reductions, to share its `inner` axes.
  int64_t run = 1;      ///< The length of a sorted run.
  int64_t kept = 1;     ///< The most of a sorted run that is needed.
  /// If not 0, each thread goes on to this kernel from the one so many steps before, in the same phase and block.
  int follows = 0;
  Names inner;
  std::vector<int> tiled;
  std::shared_ptr<const Contraction> contraction;

  /// Those of a kernel's axes that are `inner`, or those that are not.
  std::vector<Axis> inner_axes(const Kernel& kernel) const;
  std::vector<Axis> outer_axes(const Kernel& kernel) const;
};

/// The side of a transposed tile.
constexpr int kTileSide = 32;

/// How many points the axes have at run time.
IndexExpr point_count(const std::vector<Axis>& axes);
/// The reductions that can be done before anything else, since no other's loop is around them.
std::vector<int> outer_reductions(const Kernel& kernel);
/// The load by which a cumulate or a combining scatter reads its own result, or -1.
int own_load(const Kernel& kernel);

/// The access to the first element, if those for each `lane` below `width` are an aligned run under one guard.
std::optional<Access> as_run(const Access& access, int width, const std::string& lane = "n");
/// Whether a load or store is such a run wherever the axis is at a multiple of `width`.
bool moves_in_runs(const Term& term, const Axis& axis, int width);

/// The elements of a roll move in cycles of one length.
struct Cycles {
  std::vector<Axis> starts;  ///< Each cycle passes through exactly one point of these.
  int64_t length = 1;
};
Cycles cycles_of(const Kernel& roll);

std::string print_grid(const Grid& grid);

}  // namespace ingot
