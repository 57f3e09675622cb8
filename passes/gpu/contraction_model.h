// What the planners of contractions know of a kernel's loads, and of the GPU.
#pragma once

#include "passes/gpu/contractions.h"

namespace ingot {

// For one multiprocessor of an H100, in cycles. They come from its documented rates, and have not been fitted to
// timings.
constexpr double kIssueCycles = 2;    // For one instruction in each of a block's warps.
constexpr double kLoadLatency = 400;  // From the second-level cache, with what it takes to use the answer.
constexpr double kBarrierCycles = 60;
constexpr double kFarBytesPerCycle = 32;    // From the second-level cache.
constexpr double kNearBytesPerCycle = 128;  // From shared memory or the first-level cache: one line.
constexpr double kSectorBytes = 32;         // The least that is fetched.
constexpr double kRegisters = 64 << 10;

/// Of one block.
struct BlockCost {
  double busy = 0;       ///< How long it occupies the scarcest of a multiprocessor's units.
  double alone = 0;      ///< How long it takes with nothing to hide its waits.
  double registers = 0;  ///< Of each thread. They decide how many blocks a multiprocessor holds.
};

/// How a load or store moves along one axis.
struct Stride {
  double bytes = 0;   ///< 0 if it does not.
  bool wide = false;  ///< Runs of `kRun` elements are one aligned access.
};

/// A load or store.
struct Traffic {
  int term;
  double element_bytes, buffer_bytes;
  bool packable;  ///< Weights, which can be stored in any order.
  std::map<std::string, Stride> strides;

  Stride along(const std::string& axis) const { return strides.contains(axis) ? strides.at(axis) : Stride{}; }
};

/// The rows and columns of a tensor core's product.
constexpr int kFragmentSide = 16;
/// The most neighbours that a thread takes at once.
constexpr int kRun = 4;

class ContractionModel {
 public:
  ContractionModel(const Kernel& planned, const Program& program, const PipelineOptions& options, int processors)
      : kernel(planned), program_(program), options_(options), processors_(processors), needs_(kernel.dependencies()) {}

  bool follows(int term, const Axis& axis) const { return needs_[term].contains(axis.name); }
  const std::vector<Axis>& depth_of(int sum) const { return kernel.terms[sum].axes; }
  Precision precision() const { return options_.target.precision; }

  Traffic traffic_of(int term) const;
  /// The loads that a term is computed from.
  std::vector<Traffic> loads_of(int term) const;
  /// Of the whole kernel.
  double cycles(double blocks, const BlockCost& cost) const;
  /// Asks for the weights of a factor to be stored in the order of these lists of axes.
  void pack(Contraction& contraction, int factor, std::initializer_list<std::vector<Axis>> order) const;

  const Kernel& kernel;
  const double epilogue = epilogue_instructions();  ///< The instructions that follow each sum.

 private:
  double epilogue_instructions() const;

  const Program& program_;
  const PipelineOptions& options_;
  const int processors_;
  const std::vector<Names> needs_;
};

/// From the cycles of issue and of shared memory, and the bytes from the second-level cache.
double busy_cycles(double issue, double near, double far_bytes);
/// Whether the last of the axes falls into whole runs.
bool has_runs(const std::vector<Axis>& axes);

// Each in the file of its name.
Contraction plan_direct(const ContractionModel& model, Dot dot);
std::optional<Contraction> plan_tiles(const ContractionModel& model, Dot dot);
/// In plan_tiles.cpp too.
Contraction plan_attention(const ContractionModel& model, const Attention& terms);

}  // namespace ingot
