#include "passes/narrow/weight_codes.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "passes/term_values.h"

namespace ingot {
namespace {

// So many weights are held in 32 bits at a time.
constexpr int64_t kBatch = 1 << 18;

/// The weights of each line in turn, with each block's less their least.
struct Blocks {
  std::vector<uint8_t> codes;
  std::vector<int32_t> zeros;
  int64_t widest = 0;  ///< The most by which a block's weights and 0 differ.
  Interval all;        ///< Of all weights, and 0.

  void add(std::span<const int32_t> steps) {
    const auto [lowest, highest] = std::ranges::minmax(steps);
    const int64_t lo = std::min(lowest, 0), hi = std::max(highest, 0);
    widest = std::max(widest, hi - lo);
    all = {std::min(all.lo, lo), std::max(all.hi, hi)};
    zeros.push_back(static_cast<int32_t>(-lo));
    for (const int32_t step : steps) codes.push_back(static_cast<uint8_t>(step - lo));
  }
};

Blocks read_blocks(const Kernel& kernel, int steps, std::vector<Axis> axes, int64_t block, const Program& program) {
  const Axis whole = axes[0];
  const int64_t length = axes.back().max_extent(), count = whole.max_extent();
  const int64_t batch = std::max<int64_t>(kBatch * count / static_cast<int64_t>(max_points(axes)), 1);
  Blocks blocks;
  for (int64_t first = 0; first < count; first += batch) {
    axes[0].extent = std::min(batch, count - first);
    Kernel part = kernel;
    part.substitute({{whole.name, first + axes[0].variable()}});
    // Along the run, packed weights have quotients in their indices, which are slow to work out for each element.
    std::vector<Axis> across = axes;
    std::rotate(across.begin(), across.begin() + 1, across.end());
    const Tensor turned = cast_elements(term_values(part, steps, across, program), DType::I32);
    const Tensor values = tabulate(turned, {variables_of(across)}, Tensor(DType::I32, {}), axes);
    for (int64_t line = 0; line < values.size(); line += length) {
      for (int64_t start = 0; start < length; start += block)
        blocks.add(values.elements<int32_t>().subspan(line + start, std::min(block, length - start)));
    }
  }
  return blocks;
}

}  // namespace

std::optional<WeightCodes> code_weights(const Kernel& kernel, int steps, const std::vector<Axis>& lines,
                                        const Axis& run, int64_t block, const Program& program) {
  const Blocks blocks = read_blocks(kernel, steps, joined<Axis>({lines, {run}}), block, program);
  if (blocks.widest > UINT8_MAX) return {};
  const int64_t length = run.max_extent(), per_line = (length + block - 1) / block;
  WeightCodes made;
  while (made.fields < std::min<int64_t>(per_line, 4) && blocks.widest >> (made.bits() / 2) == 0) made.fields *= 2;
  if ((blocks.all.hi - blocks.all.lo) >> made.bits() == 0) made.zero = -blocks.all.lo;

  const int64_t groups = (per_line + made.fields - 1) / made.fields, count = std::ssize(blocks.zeros) / per_line;
  made.words = Tensor(DType::I32, {count, groups, block / 4});
  made.zeros = Tensor(DType::U8, {count, groups * made.fields});
  for (int64_t k = 0; k < count * per_line; ++k) {
    const int64_t line = k / per_line, own = k % per_line, shift = own % made.fields * made.bits();
    const int64_t zero = made.zero.value_or(blocks.zeros[k]), raise = zero - blocks.zeros[k];
    made.zeros.mutable_elements<uint8_t>()[line * groups * made.fields + own] = static_cast<uint8_t>(zero << shift);
    auto* bytes = reinterpret_cast<uint8_t*>(made.words.mutable_data()) + (line * groups + own / made.fields) * block;
    for (int64_t j = 0; j < std::min(block, length - own * block); ++j)
      bytes[j] |= static_cast<uint8_t>((blocks.codes[line * length + own * block + j] + raise) << shift);
  }
  return made;
}

}  // namespace ingot
