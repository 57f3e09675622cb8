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

  Axis local() const { return {whole.name, size}; }
};

class Stager {
 public:
  /// Buffers that it adds stay only if the stages are adopted.
  Stager(Program& program, const PipelineOptions& options);
  ~Stager();

  /// Cuts the axes, of which the first is outermost, into equal blocks of about `points`. The last block may reach
  /// past an axis.
  std::vector<Cut> cut(const std::vector<Axis>& axes, int64_t points);
  /// Room in the scratch. Each position of the first `planes` axes starts in another cache set.
  Area allocate(const std::vector<Axis>& axes, size_t planes = 0);
  /// A constant whose elements are made only on adoption.
  Area constant(const std::vector<Axis>& axes, std::function<Tensor()> make);

  /// Adds a stage that fills `result` with the sums of products over `reduced`.
  void contract(const Area& result, const Term& a, const Term& b, const std::vector<Axis>& reduced);
  void add(Kernel stage) { stages_.push_back(std::move(stage)); }

  /// Estimated, for all blocks.
  double cycles() const;
  /// Makes these the kernel's stages, and schedules them.
  void adopt(Kernel& kernel);

 private:
  Program& program_;
  const PipelineOptions& options_;
  size_t kept_buffers_;
  const int scratch_;
  int64_t scratch_floats_ = 0;
  std::vector<Axis> blocks_;
  std::vector<Kernel> stages_;
  std::map<int, std::function<Tensor()>> constants_;
};

/// Whether the target has the caches, and the options the room, that stages are meant for.
bool suits_stages(const PipelineOptions& options);

/// What the operands and results of one block may take together, if they are to stay in the second-level cache.
constexpr int64_t kBlockBytes = 384 << 10;

}  // namespace ingot
