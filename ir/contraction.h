// How a GPU's threads share a kernel that sums products. Each list of axes is counted through in row-major order.
#pragma once

#include <variant>

#include "ir/attention.h"
#include "ir/target.h"
#include "runtime-min/cuda_tile_shape.h"

namespace ingot {

/// One factor of a matrix product.
struct Factor {
  int term = -1;
  std::vector<Axis> lines;   ///< The axes that the other factor does not follow: the product's rows, or its columns.
  bool along_depth = false;  ///< Adjacent threads read along the sum, rather than across the lines.
  int width = 1;             ///< How many neighbours a thread reads at once.
};

/// A matrix product whose factors pass through shared memory. A convolution is one whose rows are its pixels.
struct TiledProduct {
  int sum = -1;
  Factor left, right;
  Precision precision = Precision::F32;
  rt::TileShape shape{};
};

/// A block computes one tile of a product.
struct TiledPlan {
  std::vector<Axis> batches;  ///< The axes that are neither rows nor columns.
  TiledProduct product;
  int width = 1;  ///< How many columns a thread finishes at once.

  /// The batches, then the tiles along the rows and along the columns.
  Shape blocks() const;
};

/// A block computes one tile of `product`, the weights by the values, with the scores of a tile of keys at a time.
struct AttentionPlan : TiledPlan {
  Attention terms;
  TiledProduct match;
};

/// Threads read their factors straight from memory. That suits products in which little is read twice: those of a
/// matrix and a vector, and depthwise convolutions.
struct DirectPlan {
  Dot dot;
  std::vector<Axis> axes;   ///< The kernel's. Threads lie along the last.
  std::string row_axis;     ///< Empty if a thread has one row.
  int rows = 1, width = 1;  ///< A thread's sums, along the row axis and along the last.
  int slices = 1;           ///< How many threads share each sum.
  bool adjacent = false;    ///< They are neighbours.
  int depth_width = 1;      ///< How many neighbouring products of a sum a thread takes at once.
  int unroll = 1;           ///< How many such steps are in flight.

  /// For each axis, how many threads it takes.
  Shape items() const;
};

/// How a plan needs the weights of one load to be stored.
struct Packing {
  std::vector<Axis> order;
  DType dtype;  ///< Narrower than it was, if the tiles would round it to that anyway.
};

struct Contraction {
  std::variant<TiledPlan, AttentionPlan, DirectPlan> plan;
  std::map<int, Packing> packing;  ///< By term.
  double cycles = 0;               ///< An estimate.

  IndexExpr blocks() const;
  int64_t shared_bytes() const;
};

/// As `--precision` takes it.
const char* name_of(Precision precision);
/// An unknown name throws an Error that lists the known ones.
Precision precision_named(llvm::StringRef name);
/// The type that a factor is stored as at this precision.
DType stored_as(Precision precision);
std::string print_plan(const Contraction& contraction);

}  // namespace ingot
