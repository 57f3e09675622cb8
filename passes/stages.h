// The means to do one kernel's work in several simpler kernels, a block at a time, through its scratch.
#pragma once

#include "ir/program.h"
#include "passes/pipeline.h"

namespace ingot {

/// Floats in a buffer, known by the variables of their axes.
struct Area {
  std::vector<Axis> axes;  ///< The outermost in memory comes first.
  Term load;

  /// The load, at other positions along some axes.
  Term at(const Bindings& positions) const;
};

/// An axis that blocks may cut. Stages see only `size` positions of it, from `start` on.
struct Cut {
  Axis whole;
  int64_t size = 1;
  IndexExpr start;

  /// The last block may reach past the axis, unless a run-time size could leave most of it empty.
  Axis local() const { return {whole.name, whole.extent.is_constant() ? size : max(part().extent, 1)}; }
  /// What of that lies within it.
  Axis part() const { return {whole.name, mod(whole.extent, size) == 0 ? size : min(size, whole.extent - start)}; }
};

/// Leaves the kernel only its work in one block.
void narrow(Kernel& kernel, const std::vector<Cut>& cuts);

class Stager {
 public:
  /// Buffers that it adds stay only if the stages are adopted.
  Stager(const Kernel& whole, Program& program, const PipelineOptions& options);
  ~Stager();

  /// Adds a loop over blocks, inside those so far.
  Cut cut(const Axis& axis, int64_t size);
  /// Cuts the axes, of which the first is outermost, into equal blocks of about `points`.
  std::vector<Cut> cut_evenly(const std::vector<Axis>& axes, int64_t points);
  /// Room in the scratch. Each position of the first `planes` axes starts in another cache set.
  Area allocate(const std::vector<Axis>& axes, size_t planes = 0);
  /// The same, for a chain in which each stage reads only the one before: it takes the place of the last but one.
  /// Each plane is dense at whatever size it has at run time.
  Area allocate_in_turn(const std::vector<Axis>& axes, size_t planes);
  /// A constant whose elements are made only on adoption.
  Area constant(const std::vector<Axis>& axes, std::function<Tensor()> make);

  /// Adds a stage that fills `result` with the sums of products over `reduced`.
  void contract(const Area& result, const Term& a, const Term& b, const std::vector<Axis>& reduced);
  /// Adds a stage that fills `result` with one of a kernel's terms.
  Area keep(Kernel kernel, int term, const Area& result);
  /// Adds the last stage, which is what is left of the kernel.
  void finish(Kernel kernel);

  /// Adds to the estimate.
  void charge(double cycles) { charged_ += cycles; }
  /// Makes the stages lose unless they take less than this share of the time of another way.
  void discount(double share) { share_ = share; }

  /// Estimated, for all blocks.
  double cycles() const;
  /// Makes these the kernel's stages, and schedules them.
  void adopt(Kernel& kernel);

 private:
  Area place(const std::vector<Axis>& axes, const IndexExpr& address);

  Program& program_;
  const PipelineOptions& options_;
  size_t kept_buffers_;
  const int scratch_;
  /// The scratch reaches to both sides of address 0 until the stages are adopted.
  int64_t floats_below_ = 0, floats_above_ = 0;
  bool next_is_below_ = false;
  double charged_ = 0, share_ = 1;
  std::vector<Axis> blocks_;
  std::vector<Kernel> stages_;
  std::map<int, std::function<Tensor()>> constants_;
  const Names symbols_;  ///< The kernel's own, which no loop over blocks may be named after.
};

/// Whether the target has the caches, and the options the room, that stages are meant for.
bool suits_stages(const PipelineOptions& options);

/// The columns of the widest tile that a matrix product is likely to get.
inline int64_t panel_width(const Target& target) { return int64_t{target.lanes} * (target.registers > 16 ? 4 : 6); }

/// What the operands and results of one block may take together, if they are to stay in the second-level cache.
constexpr int64_t kBlockBytes = 384 << 10;

}  // namespace ingot
