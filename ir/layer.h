// A kernel whose sums are of small integers times 8-bit weights, as the routines of runtime-min/int8.h see it.
#pragma once

#include "ir/program.h"
#include "runtime-min/int8.h"

namespace ingot {

/// The terms that take a sum to 8 bits in fixed point, in a form that the routines have.
struct Requantization {
  int result = -1;  ///< The cast that ends them.
  int bias = -1, multiplier = -1, shift = -1;
  bool shared = false;  ///< All channels have one multiplier and shift.
  int64_t zero = 0, low = 0, high = 0;
};

/// Where things are in a layer's scratch, in bytes. The sums come first.
struct ScratchLayout {
  int64_t bytes = 0, strip = 0, panel = 0, end = 0;
  int64_t sums_apart = 0, strips_apart = 0;  ///< From one plane to the next.
};

/// An axis that a layer lacks has an extent of 1 and no name.
struct Layer {
  rt::Packing packing = rt::Packing::Plain;
  int lanes = 1;                            ///< For what is computed from the sums by generated code.
  int sums = -1, input = -1, weights = -1;  ///< The reduction and its two loads.
  int64_t input_zero = 0, weight_zero = 0;
  /// 2 for inputs of 16 bits, whose low and high bytes are each multiplied as if they were the input.
  int planes = 1;
  std::optional<Requantization> requantization;

  /// The kernel's axes in terms of those below, where they have been split or merged.
  Bindings renamed;
  /// The loops, outermost first. Only the groups and the channel choose among the weights.
  std::vector<Axis> outer;
  Axis pixel{"", 1};
  std::vector<Axis> groups;
  Axis channel{"", 1};
  /// A patch, outermost first. Neighbouring pixels share columns, and the runs are consecutive bytes of the input.
  Axis column{"", 1};
  std::vector<Axis> rows, runs;
  int64_t columns_apart = 1;     ///< From one pixel's patch to the next's.
  bool depthwise = false;        ///< Each channel has an input of its own, beside the last's.
  bool gathers = false;          ///< Patches are copied to a strip, not read where they are.
  bool stores_directly = false;  ///< The requantized bytes are the result, and lie as in a tile.

  int64_t tile_pixels = 1, tile_channels = 1;
  double instructions = 0;  ///< An estimate.

  /// Found when the weights are packed.
  int64_t weight_offset = 0;  ///< They are stored this much too low, so as to fit a byte.
  bool adds_pairs = false;    ///< Two depthwise products in a row add up within 16 bits.

  /// The term's access as one address, by the layer's axes.
  Access access_of(const Term& term, const Program& program) const;
  /// How many products make a sum.
  int64_t depth() const;
  int64_t pitch(int64_t channels) const { return rt::sums_pitch(packing, channels); }
  int64_t columns(int64_t pixels) const { return (pixels - 1) * columns_apart + column.max_extent(); }
  /// Of one row of one column in the strip, and of the whole column.
  int64_t run_bytes(int64_t channels) const;
  int64_t column_bytes(int64_t channels) const;
  /// The constants of a tile's channels are a table, and then their weights.
  int64_t table_bytes(int64_t channels) const;
  int64_t constant_bytes(int64_t channels) const;
  /// Those of all tiles of one group.
  int64_t group_bytes() const;
  ScratchLayout scratch() const;
};

}  // namespace ingot
