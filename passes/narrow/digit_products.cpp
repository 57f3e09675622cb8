// Floats times quantized weights, in the instructions for bytes. Each block of the floats is a whole number of steps,
// written in signed digits of a byte each: three with `--precision int24`, one with `int8`. Three keep 22 bits or more
// of the block's largest element, and cost three quarters of an instruction where a product of floats takes up to
// three. Small elements beside a large one are lost, so neither is float32.
//
//   sum x s (w - z)  =  sum over blocks and digits of  s place (sum digit w  -  z sum digit)
//
// The inner sums are exact.
#include <algorithm>
#include <cmath>

#include "ir/idiom.h"
#include "passes/narrow/side_kernels.h"
#include "passes/narrow/weight_codes.h"
#include "passes/narrow/words.h"
#include "passes/pipeline.h"
#include "passes/term_edits.h"
#include "passes/term_values.h"

namespace ingot {
namespace {

using enum ScalarOp;
using enum DType;
using Kind = Term::Kind;
using Axes = std::vector<Axis>;

constexpr int64_t kLeastBlock = 16, kLeastColumns = 16;
// Three digits read a block's weights three times, from the first-level cache. The sum of a block fits 16 bits.
constexpr int64_t kMostBlockForThree = 128, kMostBlock = 256;
// A layer of fewer weights takes a fraction of a microsecond for each row anyway.
constexpr double kLeastWeights = 1 << 14;
// The value of each place is then a normal float.
constexpr double kLeastStep = 0x1p-120;
constexpr int32_t kExponentBits = 0x7F800000;

struct QuantizedLayer {
  int sum, x, steps;
  std::vector<int> scales;
  Axis run;    ///< The longest axis of the sum, which is cut into blocks.
  Axes taps;   ///< Its others.
  Axes lines;  ///< All but the run that the weights follow.
  double columns;
};

std::optional<QuantizedLayer> find_quantized_layer(const Kernel& kernel, const Program& program) {
  const int sum = kernel.contracts() ? kernel.anchor() : -1;
  if (sum < 0 || std::ranges::count(kernel.terms, Kind::Reduce, &Term::kind) != 1) return {};
  const Term &reduction = kernel.terms[sum], &product = kernel.terms[reduction.operands[0]];
  if (reduction.dtype != F32 || reduction.op != Add || !is_map(product, Mul) || reduction.axes.empty() ||
      !is_static(extents_of(reduction.axes)))
    return {};
  const int side = is_constant_term(kernel, product.operands[0], program) ? 1 : 0;
  const int x = product.operands[side], w = product.operands[1 - side];
  std::vector<int> scales;
  int cast = w;
  for (; is_map(kernel.terms[cast], Mul); cast = kernel.terms[cast].operands[0])
    scales.push_back(kernel.terms[cast].operands[1]);
  const Term& input = kernel.terms[x];
  if (input.kind != Kind::Load || !input.operands.empty() || input.literal.as_double() != 0 ||
      !is_constant_term(kernel, w, program) || !is_map(kernel.terms[cast], Cast))
    return {};
  const int steps = kernel.terms[cast].operands[0];
  const std::vector<Names> needs = kernel.dependencies();
  const Axis run = *std::ranges::max_element(reduction.axes, {}, &Axis::max_extent);
  const Axes taps = axes_outside(reduction.axes, {run.name}), columns = axes_outside(kernel.axes, needs[x]);
  Axes lines = joined<Axis>({kernel.axes, taps});
  std::erase_if(lines, [&](const Axis& axis) { return !needs[steps].contains(axis.name); });
  if (!is_integer(kernel.terms[steps].dtype) || !is_static(extents_of(lines)) || !needs[steps].contains(run.name) ||
      !needs[x].contains(run.name) || !axes_outside(columns, needs[steps]).empty() ||
      std::ranges::none_of(columns, [](const Axis& axis) { return axis.max_extent() >= kLeastColumns; }))
    return {};
  return QuantizedLayer{sum, x, steps, scales, run, taps, lines, max_points(columns)};
}

// Weights that are read through a window or a broadcast would be stored many times over.
bool repeats_weights(const Kernel& kernel, const QuantizedLayer& layer, const Program& program) {
  const std::vector<bool> needed = kernel.needed_by(layer.steps);
  int64_t bytes = 0;
  for (int k = 0; k <= layer.steps; ++k) {
    if (needed[k] && kernel.terms[k].kind == Kind::Load) bytes += program.buffers[kernel.terms[k].buffer].bytes();
  }
  return max_points(layer.lines) * max_points({layer.run}) > 4 * static_cast<double>(bytes);
}

bool has_one_scale(const Kernel& kernel, const QuantizedLayer& layer, int64_t block) {
  Kernel cut = kernel;
  cut.substitute({{layer.run.name, block * counter("b0", ceil_div(layer.run.extent, block)) + counter("j0", block)}});
  const std::vector<Names> needs = cut.dependencies();
  return std::ranges::none_of(layer.scales, [&](int scale) { return needs[scale].contains("j0"); });
}

// Estimated for one vector of weights and one digit. Each block ends in two more instructions.
double digit_cycles(const QuantizedLayer& layer, int64_t block) {
  const double blocks = std::ceil(max_points({layer.run}) / static_cast<double>(block));
  return blocks * (static_cast<double>(block) / 4 + 2) / max_points({layer.run});
}

std::optional<int64_t> choose_block(const Kernel& kernel, const QuantizedLayer& layer, int64_t most) {
  std::optional<int64_t> best;
  for (int64_t block = kLeastBlock; block <= most && block <= layer.run.max_extent(); block *= 2) {
    if (has_one_scale(kernel, layer, block) && (!best || digit_cycles(layer, block) < digit_cycles(layer, *best)))
      best = block;
  }
  return best;
}

// Widening a weight is shared by a tile's rows, and making a digit by all columns.
bool beats_floats(const Kernel& kernel, const QuantizedLayer& layer, int64_t block) {
  const double rows = max_points(kernel.axes) / layer.columns, uses = layer.columns * max_points(layer.taps);
  return uses * max_points({layer.run}) >= kLeastWeights &&
         3 * (digit_cycles(layer, block) + 16 / uses) < 1.15 + 1.2 / std::min(rows, 12.0);
}

/// The input as rows, each of which runs along the layer's run.
struct Rows {
  Axes axes;
  Term load;       ///< By those axes and the run.
  Access reached;  ///< The row that the layer reads.
};

std::optional<Rows> find_rows(const Kernel& kernel, const QuantizedLayer& layer, const Program& program) {
  const Term& input = kernel.terms[layer.x];
  Rows rows{.load = input};
  if (layer.taps.empty() && input.access.guard.empty()) {
    rows.axes = axes_used(kernel.axes, input.access);
    rows.reached = {variables_of(rows.axes)};
    return rows;
  }
  // Windows overlap, so the rows are the buffer's own.
  const Shape& shape = program.buffers[input.buffer].type.shape;
  rows.reached.guard = std::exchange(rows.load.access.guard, {});
  for (size_t k = 0; k < shape.size(); ++k) {
    IndexExpr& position = rows.load.access.index[k];
    if (position == layer.run.variable()) continue;
    rows.axes.push_back({cat('i', k), shape[k]});
    rows.reached.index.push_back(std::exchange(position, rows.axes.back().variable()));
  }
  const bool is_all_read = max_points(rows.axes) <= max_points(kernel.axes) * max_points(layer.taps) / kLeastColumns;
  return is_all_read && !rows.reached.uses(layer.run.name) ? std::optional(rows) : std::nullopt;
}

class Digitizer {
 public:
  Digitizer(const QuantizedLayer& layer, const Rows& rows, const WeightCodes& codes, int64_t digits, Program& program)
      : layer_(layer),
        rows_(rows),
        codes_(codes),
        program_(program),
        group_{"p0", codes.words.shape()[1]},
        field_{"f0", codes.fields},
        word_{"w0", codes.words.shape()[2]},
        block_{"b0", group_.extent * field_.extent},
        digit_{"d0", digits},
        element_{"j0", 4 * word_.extent} {}

  std::vector<Kernel> rewrite(Kernel& kernel) {
    const Term step = find_steps(), digits = write_digits(step);
    const Term places = value_places(step), totals = total_digits(digits);
    rewrite_terms(kernel, [&](int k) { return k == layer_.sum ? add_sums(kernel, digits, places, totals) : k; });
    return std::move(before_);
  }

 private:
  bool has_three_digits() const { return digit_.extent != 1; }

  Kernel& start(KernelKind kind, const Axes& inner) {
    return before_.emplace_back(Kernel{.kind = kind, .axes = joined<Axis>({rows_.axes, inner})});
  }

  template <class T>
  int add_series(Kernel& kernel, DType dtype, const Axis& axis, const std::function<T(int64_t)>& element) const {
    Tensor table(dtype, {axis.max_extent()});
    for (int64_t k = 0; k < table.size(); ++k) table.mutable_elements<T>()[k] = element(k);
    return add_table(kernel, table, {axis}, program_);
  }

  int64_t shift_of(int64_t block) const { return block % codes_.fields * codes_.bits(); }

  int add_element(Kernel& kernel) const {
    const IndexExpr position = block_.variable() * element_.extent + element_.variable();
    Term load = rows_.load;
    load.access = load.access.substitute({{layer_.run.name, position}});
    load.access.keep_within(position, layer_.run.extent);
    return kernel.add(load);
  }

  // A step that is a power of two divides exactly. That of a block with a NaN or an infinity is not finite.
  Term find_steps() {
    Kernel& kernel = start(KernelKind::Reduce, {block_});
    const int size = add_map(kernel, Abs, F32, {add_element(kernel)});
    const int largest = kernel.add({.kind = Kind::Reduce, .op = Max, .operands = {size}, .axes = {element_}});
    const int scaled = add_with(kernel, Mul, largest, has_three_digits() ? 2.0 / 0x7F0000 : 1.0 / 127);
    const int step = add_with(kernel, Max, scaled, kLeastStep);
    return store_in_buffer(kernel, has_three_digits() ? add_exponent(kernel, step) : step, program_);
  }

  static int add_exponent(Kernel& kernel, int x) {
    const int bits = add_with(kernel, And, add_map(kernel, BitCast, I32, {x}), kExponentBits);
    return add_map(kernel, BitCast, F32, {bits});
  }

  Term write_digits(const Term& step) {
    Kernel& kernel = start(KernelKind::Map, {block_, digit_, element_});
    const int one = add_literal(kernel, F32, 1), inverse = add_binary(kernel, Div, one, kernel.add(step));
    const int steps = add_binary(kernel, Mul, add_element(kernel), inverse);
    int digit = add_map(kernel, Cast, I32, {add_nan_as_zero(kernel, steps)}, Idiom::Nearest);
    if (has_three_digits()) {
      // Each digit is to lie in -128 to 127, and so carries into the next from 128 on.
      const int shift = add_series<int32_t>(kernel, I32, digit_, [](int64_t k) { return 8 * k; });
      const int shifted = add_binary(kernel, ShiftRight, add_with(kernel, Add, digit, 0x808080), shift);
      digit = add_with(kernel, Sub, add_with(kernel, And, shifted, UINT8_MAX), 128);
    }
    const Term digits = store_in_buffer(kernel, add_map(kernel, Cast, I8, {digit}, Idiom::Saturate), program_);
    program_.buffers[digits.buffer].pinned = true;
    return digits;
  }

  // A field of the weights is multiplied where it lies in its byte, which the place makes up for.
  Term value_places(const Term& step) {
    if (!has_three_digits() && codes_.fields == 1) return step;
    Kernel& kernel = start(KernelKind::Map, {block_, digit_});
    const int lower = add_series<float>(kernel, F32, block_, [&](int64_t k) { return std::exp2(-shift_of(k)); });
    const int raise = add_series<float>(kernel, F32, digit_, [](int64_t k) { return std::exp2(8 * k); });
    const int lowered = add_binary(kernel, Mul, kernel.add(step), lower);
    return store_in_buffer(kernel, add_binary(kernel, Mul, lowered, raise), program_);
  }

  Term total_digits(const Term& digits) {
    Kernel& kernel = start(KernelKind::Reduce, {block_, digit_});
    int total = add_sum(kernel, add_map(kernel, Cast, I32, {kernel.add(digits)}), {element_});
    if (const std::optional<int64_t> zero = codes_.zero)
      total = add_binary(kernel, Mul, total,
                         add_series<int32_t>(kernel, I32, block_, [&](int64_t k) { return *zero << shift_of(k); }));
    return store_in_buffer(kernel, total, program_);
  }

  IndexExpr block_in_layer() const { return group_.variable() * field_.extent + field_.variable(); }

  // What a kernel before the layer has stored, as the layer reads it.
  int add_stored(Kernel& kernel, Term load) const {
    load.access = load.access.substitute({{block_.name, block_in_layer()}, {element_.name, 4 * word_.variable()}});
    std::ranges::copy(rows_.reached.index, load.access.index.begin());
    load.access.guard = rows_.reached.guard;
    return kernel.add(load);
  }

  int add_block_sum(Kernel& kernel, const Term& digits, const Term& totals) const {
    int weights = add_weights(kernel, codes_.words, joined<Axis>({layer_.lines, {group_, word_}}), program_);
    if (codes_.fields > 1) {
      const auto mask = [&](int64_t k) {
        return static_cast<int32_t>(((1U << codes_.bits()) - 1) * 0x01010101U << shift_of(k));
      };
      weights = add_binary(kernel, And, weights, add_series<int32_t>(kernel, I32, field_, mask));
    }
    const int products = add_map(kernel, Mul, I32, {weights, add_stored(kernel, as_word(digits))}, Idiom::DotUnsigned);
    const int sum = add_sum(kernel, products, {word_});
    int excess = add_stored(kernel, totals);
    if (!codes_.zero) {
      const int zero = add_weights(kernel, codes_.zeros, joined<Axis>({layer_.lines, {group_, field_}}), program_);
      excess = add_map(kernel, Mul, I32, {excess, add_map(kernel, Cast, I32, {zero})}, Idiom::MulHalves);
    }
    return add_map(kernel, Cast, F32, {add_binary(kernel, Sub, sum, excess)});
  }

  // A scale of the weights at the start of a block.
  int add_scale(Kernel& kernel, int term) const {
    Term copy = kernel.terms[term];
    for (int& operand : copy.operands) operand = add_scale(kernel, operand);
    const IndexExpr first = min(block_in_layer() * element_.extent, layer_.run.extent - 1);
    copy.access = copy.access.substitute({{layer_.run.name, first}});
    return kernel.add(copy);
  }

  int add_sums(Kernel& kernel, const Term& digits, const Term& places, const Term& totals) const {
    const Axes outer = joined<Axis>({layer_.taps, {group_, field_, digit_}});
    const int whole = add_block_sum(kernel, digits, totals);
    int each = add_binary(kernel, Mul, whole, add_stored(kernel, places));
    std::vector<int> after;
    for (const int given : layer_.scales) {
      const int scale = add_scale(kernel, given);
      if (axes_outside(outer, kernel.dependencies()[scale]) == outer) {
        after.push_back(scale);
      } else {
        each = add_binary(kernel, Mul, each, scale);
      }
    }
    int sum = add_sum(kernel, each, outer);
    if (!layer_.taps.empty()) kernel.terms[sum].access.guard = rows_.reached.guard;
    for (const int scale : after) sum = add_binary(kernel, Mul, sum, scale);
    return sum;
  }

  const QuantizedLayer& layer_;
  const Rows& rows_;
  const WeightCodes& codes_;
  Program& program_;
  const Axis group_, field_, word_;     // As the layer walks its run.
  const Axis block_, digit_, element_;  // As the kernels before it do.
  std::vector<Kernel> before_;
};

}  // namespace

void digit_products(Program& program, const PipelineOptions& options) {
  const bool rounds = options.target.precision == Precision::Int8;
  const bool splits =
      options.target.precision == Precision::Int24 && multiplies_mixed_bytes(options.target) && !options.max_ram;
  if (!rounds && !splits) return;
  edit_calls(program, [&](Kernel& kernel) -> std::vector<Kernel> {
    const std::optional<QuantizedLayer> layer = find_quantized_layer(kernel, program);
    if (!layer || repeats_weights(kernel, *layer, program)) return {};
    const std::optional<int64_t> block = choose_block(kernel, *layer, rounds ? kMostBlock : kMostBlockForThree);
    const std::optional<Rows> rows = find_rows(kernel, *layer, program);
    if (!block || !rows || (!rounds && !beats_floats(kernel, *layer, *block))) return {};
    const auto codes = code_weights(kernel, layer->steps, layer->lines, layer->run, *block, program);
    return codes ? Digitizer(*layer, *rows, *codes, rounds ? 1 : 3, program).rewrite(kernel) : std::vector<Kernel>{};
  });
  release_unread_weights(program);
}

}  // namespace ingot
