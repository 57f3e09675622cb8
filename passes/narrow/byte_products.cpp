// x86 multiplies unsigned bytes by signed ones, four to a lane, and Arm signed ones. Neither knows of zero points. So
// activations of the other sign are stored 128 higher or lower, and
//
//   sum (x - z) w  =  sum x (w - k)  +  k sum x  -  z sum w,
//
// where k is 0 unless the weights, less their own zero point, do not fit a signed byte. words.cpp does the rest.
#include <algorithm>
#include <numeric>

#include "ir/arithmetic.h"
#include "ir/instruction_sets.h"
#include "passes/narrow/byte_tables.h"
#include "passes/narrow/narrow_weights.h"
#include "passes/narrow/padded_copy.h"
#include "passes/narrow/side_kernels.h"
#include "passes/narrow/simplify_integers.h"
#include "passes/narrow/words.h"
#include "passes/passes.h"
#include "passes/rewrites.h"
#include "passes/term_edits.h"
#include "passes/term_values.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using enum ScalarOp;
using Kind = Term::Kind;
using Axes = std::vector<Axis>;

// Fewer take a fraction of a microsecond anyway, which is not worth the kernels and the memory of a copy.
constexpr double kLeastProductsForCopy = 1 << 14;

struct Product {
  int sums;
  Widened x, w;
  Axes channels;  ///< The kernel's axes that choose among the weights.
  bool depthwise;
};

std::optional<Product> find_product(const Kernel& kernel, const Program& program) {
  const int sums = integer_products(kernel);
  if (sums < 0) return {};
  const auto [x, w] = widened_factors(kernel, sums, program);
  if (!x || !w) return {};
  const Term& input = kernel.terms[x->load];
  if (!is_byte(input.dtype) || !is_byte(kernel.terms[w->load].dtype)) return {};
  const Axes& reduced = kernel.terms[sums].axes;
  std::optional<Axes> axes = constant_axes(kernel, {w->load, w->zero < 0 ? w->load : w->zero}, program);
  if (!axes || std::erase_if(*axes, [&](auto& axis) { return std::ranges::count(reduced, axis) > 0; }) < reduced.size())
    return {};
  // Each zero point must hold for a whole sum.
  for (const int zero : {x->zero, w->zero}) {
    if (zero >= 0 && axes_outside(reduced, kernel.dependencies()[zero]) != reduced) return {};
  }
  const IndexExpr address = program.buffers[input.buffer].address(input.access.index);
  const auto has_own_input = [&](const Axis& axis) { return address.stride(axis.name).value_or(0) != 0; };
  return Product{sums, *x, *w, *axes, !axes->empty() && std::ranges::all_of(*axes, has_own_input)};
}

// Whether padding adds nothing to a sum of the input's own bytes, so that it can be skipped.
bool has_no_padding_to_sum(const Kernel& kernel, const Product& product) {
  const Term& input = kernel.terms[product.x.load];
  return input.access.guard.empty() || (product.x.zero < 0 && input.literal.as_int() == 0);
}

DType other_byte(DType byte) { return byte == DType::U8 ? DType::I8 : DType::U8; }

int add_flipped(Kernel& kernel, int byte, DType to) {
  const int wide = add_map(kernel, Cast, DType::I32, {byte});
  return add_map(kernel, Cast, to, {add_offset(kernel, wide, flip_towards(to))});
}

// The buffers of such bytes that products read. They must be the arena's, and whatever reads them must widen them.
std::set<int> find_flippable(Program& program, DType byte) {
  std::set<int> wanted, fixed;
  for (const Kernel* kernel : program.all_kernels()) {
    if (const std::optional<Product> product = find_product(*kernel, program))
      wanted.insert(kernel->terms[product->x.load].buffer);
    for (const Term& term : kernel->terms) {
      if (kernel->is_opaque()) fixed.insert(term.buffer);
      for (const int operand : term.operands) {
        if (!is_map(term, Cast)) fixed.insert(kernel->terms[operand].buffer);
      }
    }
  }
  std::erase_if(wanted, [&](int id) {
    const Buffer& buffer = program.buffers[id];
    return fixed.contains(id) || buffer.storage != Storage::Arena || buffer.type.dtype != byte;
  });
  return wanted;
}

int flip_access(Kernel& kernel, int k) {
  Term term = kernel.terms[k];
  term.dtype = other_byte(term.dtype);
  if (term.kind == Kind::Store) {
    term.operands[0] = add_flipped(kernel, term.operands[0], term.dtype);
    return kernel.add(term);
  }
  term.literal =
      Tensor::scalar(term.dtype, term.access.guard.empty() ? 0 : term.literal.as_double() + flip_towards(term.dtype));
  return add_flipped(kernel, kernel.add(term), other_byte(term.dtype));
}

void flip_buffers(Program& program, const Target& target) {
  const std::set<int> flipped = find_flippable(program, other_byte(activation_byte(target)));
  for (const int id : flipped) program.buffers[id].type.dtype = activation_byte(target);
  for (Kernel* kernel : program.all_kernels()) {
    if (kernel->is_opaque() || std::ranges::none_of(kernel->terms, is_byte, &Term::dtype)) continue;
    rewrite_terms(*kernel,
                  [&](int k) { return flipped.contains(kernel->terms[k].buffer) ? flip_access(*kernel, k) : k; });
    // A table takes in the flip of its result, and is found by the casts that are then simplified away.
    tabulate_bytes(*kernel, target, program);
    simplify_integers(*kernel, program);
  }
}

// Of bytes that might lie side by side.
int64_t longest_run(const Term& input, const Axes& reduced) {
  int64_t run = 1;
  for (const Axis& axis : reduced) run = std::max(run, input.access.guard_uses(axis.name) ? 1 : axis.max_extent());
  return run;
}

// A copy can be flipped, has padding that can be summed, and lets a word run on from one pixel to the next.
std::vector<Kernel> copy_input(Kernel& kernel, const Product& product, Program& program, DType byte) {
  const Term& input = kernel.terms[product.x.load];
  const Axes& reduced = kernel.terms[product.sums].axes;
  const int64_t run = longest_run(input, reduced);
  const bool short_runs = run < 4 || (run < 8 && run != 4 && !input.access.guard.empty());
  const bool wanted = input.dtype != byte || short_runs || !has_no_padding_to_sum(kernel, product);
  const bool pays = max_points(reduced) > 4 && max_points(kernel.axes) * max_points(reduced) >= kLeastProductsForCopy;
  if (product.depthwise || !wanted || !pays) return {};
  return read_padded_copy(kernel, product.x.load, run < 4 ? 3 : 0, program);
}

/// The weights of each channel in turn, as they are to be multiplied.
struct Weights {
  Tensor values;
  Tensor offsets, totals;  ///< For each channel, k and the sum of w.
};

Weights split_weights(const Kernel& kernel, const Product& product, const Axes& axes, const Program& program) {
  Tensor values = constant_values(kernel.terms[product.w.load], axes, program);
  if (product.w.zero >= 0)
    values = map_elements(Sub, DType::I32, {values, constant_values(kernel.terms[product.w.zero], axes, program)});
  const auto channels = static_cast<int64_t>(max_points(product.channels)), depth = values.size() / channels;
  Weights weights{{}, Tensor(DType::I32, {channels}), reduce_runs(Add, values, {channels})};
  // A depthwise layer multiplies 16 bits at a time anyway.
  const auto [lowest, highest] = std::ranges::minmax(values.elements<int32_t>());
  const bool wide = product.depthwise && lowest >= INT16_MIN && highest <= INT16_MAX;
  const bool shared = highest - int64_t{lowest} < 256;
  for (int64_t c = 0; c < channels && !wide; ++c) {
    const std::span<int32_t> own = values.mutable_elements<int32_t>().subspan(c * depth, depth);
    const auto [low, high] = shared ? std::ranges::minmax_result{lowest, highest} : std::ranges::minmax(own);
    const auto offset = static_cast<int32_t>(std::clamp<int64_t>(0, high - int64_t{127}, low + int64_t{128}));
    weights.offsets.mutable_elements<int32_t>()[c] = offset;
    for (int32_t& weight : own) weight -= offset;
  }
  weights.values = cast_elements(values, wide && (lowest < -128 || highest > 127) ? DType::I16 : DType::I8);
  return weights;
}

int add_sums(Kernel& kernel, Term sums, int x, int w) {
  const int left = add_map(kernel, Cast, DType::I32, {x}), right = add_map(kernel, Cast, DType::I32, {w});
  sums.operands = {add_map(kernel, Mul, DType::I32, {left, right})};
  return kernel.add(sums);
}

// The kernel that stores `factor` times each patch's sum, which all channels share.
Kernel sum_patches(const Kernel& layer, const Product& product, double factor, Program& program) {
  const Term &input = layer.terms[product.x.load], &sums = layer.terms[product.sums];
  Kernel kernel{.kind = layer.kind, .axes = axes_used(layer.axes, input.access)};
  // Short runs fill no vector of their own, so they are summed as a layer of a few equal channels.
  Axes ranged = sums.axes;
  if (longest_run(input, sums.axes) < 16 && kernel.axes.size() < layer.axes.size()) {
    kernel.axes.push_back({layer.fresh_name('i'), 4});
    ranged.insert(ranged.begin(), kernel.axes.back());
  }
  Tensor ones(DType::I8, to_ints(extents_of(ranged)));
  std::ranges::fill(ones.mutable_elements<int8_t>(), 1);
  const int x = kernel.add(input), total = add_sums(kernel, sums, x, add_weights(kernel, ones, ranged, program));
  store_in_buffer(kernel, add_with(kernel, Mul, total, factor), program);
  return kernel;
}

std::vector<Kernel> remove_zero_points(Kernel& kernel, const Product& product, Program& program) {
  if ((product.x.zero < 0 && product.w.zero < 0 && kernel.terms[product.w.load].dtype == DType::I8) ||
      (!has_no_padding_to_sum(kernel, product) && !product.depthwise))
    return {};
  const Term sums = kernel.terms[product.sums];
  Axes axes = product.channels;
  axes.insert(axes.end(), sums.axes.begin(), sums.axes.end());
  const Weights weights = split_weights(kernel, product, axes, program);
  std::vector<Kernel> before;
  const bool uniform = weights.offsets.is_uniform();
  if (!uniform || weights.offsets.as_int() != 0)
    before.push_back(sum_patches(kernel, product, uniform ? weights.offsets.as_double() : 1, program));

  const auto map = [&](ScalarOp op, int a, int b) { return add_map(kernel, op, DType::I32, {a, b}); };
  const auto table = [&](const Tensor& values) { return add_table(kernel, values, product.channels, program); };
  const auto add_patch_sums = [&](int total, const Term& stored) {
    const int patch = kernel.add({.kind = Kind::Load,
                                  .dtype = DType::I32,
                                  .buffer = stored.buffer,
                                  .access = stored.access.substitute({{kernel.fresh_name('i'), 0}})});
    return map(Add, total, uniform ? patch : map(Mul, patch, table(weights.offsets)));
  };
  const auto subtract_zero = [&](int total) {
    if (!integer_at(kernel, product.x.zero)) return map(Sub, total, map(Mul, product.x.zero, table(weights.totals)));
    const Tensor zeros = constant_values(kernel.terms[product.x.zero], product.channels, program);
    return map(Sub, total, table(map_elements(Mul, DType::I32, {zeros.reshaped({zeros.size()}), weights.totals})));
  };
  rewrite_terms(kernel, [&](int k) {
    if (k != product.sums) return k;
    int total = add_sums(kernel, sums, product.x.load, add_weights(kernel, weights.values, axes, program));
    if (!before.empty()) total = add_patch_sums(total, before[0].store());
    return product.x.zero < 0 ? total : subtract_zero(total);
  });
  return before;
}

// `edit` changes a product's kernel, and gives those that must then come before it.
void edit_products(Program& program,
                   const std::function<std::vector<Kernel>(Kernel&, const Product&, Program&)>& edit) {
  edit_calls(program, [&](Kernel& kernel) {
    const std::optional<Product> product = find_product(kernel, program);
    return product && admit_rewrite("prepares a product of bytes", kernel.sources) ? edit(kernel, *product, program)
                                                                                   : std::vector<Kernel>{};
  });
}

}  // namespace

void byte_products(Program& program, const PipelineOptions& options) {
  if (options.target.core != Core::Large) return;
  flip_buffers(program, options.target);
  for (Kernel* kernel : program.all_kernels()) simplify_narrow_weights(*kernel, program);
  const size_t steps = program.steps.size();
  const auto copy = [&](auto&... parts) { return copy_input(parts..., activation_byte(options.target)); };
  if (!options.max_ram) edit_products(program, copy);
  if (program.steps.size() > steps) {
    flip_buffers(program, options.target);
    if (options.runs("place-concat")) place_concat(program, options);
  }
  edit_products(program, remove_zero_points);
  release_unread_weights(program);
}

}  // namespace ingot
