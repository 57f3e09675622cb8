#include "passes/narrow/words.h"

#include <algorithm>

#include "ir/idiom.h"
#include "ir/instruction_sets.h"
#include "passes/loops.h"
#include "passes/narrow/side_kernels.h"
#include "passes/narrow/tap_words.h"
#include "passes/narrow/term_bounds.h"
#include "passes/term_edits.h"
#include "passes/term_values.h"
#include "passes/tiling.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr int64_t kWord = 4;
constexpr double kColumnsShare = 0.75;  // Of the time that one product to a lane takes.

std::optional<Words> in_halves(Kernel kernel, int product, const Program& program) {
  TermBounds bounds(kernel, program);
  std::vector<int> factors = kernel.terms[product].operands;
  if (!bounds(factors[0]).fits(DType::I16) || !bounds(factors[1]).fits(DType::I16)) return {};
  if (bounds(factors[0]).lo >= 0) std::swap(factors[0], factors[1]);
  const bool masks = bounds(factors[1]).lo < 0;
  rewrite_terms(kernel, [&](int k) {
    if (k != product) return k;
    if (masks) factors[1] = add_with(kernel, ScalarOp::And, factors[1], 0xFFFF);
    return add_map(kernel, ScalarOp::Mul, DType::I32, factors, Idiom::MulHalves);
  });
  return Words{std::move(kernel)};
}

// Where each word of a run starts. Elements past the run get weights of 0, but they must be there to be read: or else
// the last word steps back, over elements that it has had.
std::optional<IndexExpr> word_start(const Term& input, const Axis& run, const Axis& word, const Program& program) {
  const int64_t each = kWord / size_of(input.dtype), length = run.max_extent(),
                excess = each * word.max_extent() - length;
  const Type held = program.buffers[input.buffer].held_type();
  const bool has_room = is_static(held.shape) && input.access.index[0].range().hi + excess < max_elements(held.shape);
  if (excess == 0 || (length < each && has_room)) return each * word.variable();
  return length < each ? std::nullopt : std::optional(min(each * word.variable(), length - each));
}

std::optional<Idiom> dot_of(DType input, DType weights) {
  if (input == DType::BF16 && weights == DType::BF16) return Idiom::DotPairs;
  if (!is_byte(input) || weights != DType::I8) return {};
  return input == DType::U8 ? Idiom::DotUnsigned : Idiom::DotSigned;
}

std::optional<Words> in_words(Kernel kernel, int sums, const Program& program) {
  const std::optional<std::array<Term, 2>> factors = plain_factors(kernel, sums, program);
  if (!factors) return {};
  Term input = (*factors)[0];
  const Term& weights = (*factors)[1];
  std::optional<std::vector<Axis>> axes = packable_axes(kernel, weights, program);
  const std::optional<Idiom> dot = dot_of(input.dtype, weights.dtype);
  const Axis run = kernel.terms[sums].axes.back(), place{"place", dot == Idiom::DotPairs ? 2 : kWord};
  if (!dot || !axes || axes->empty() || axes->back() != run || input.access.index[0].stride(run.name) != 1 ||
      input.access.guard_uses(run.name) || input.literal.as_double() != 0 || weights.literal.as_double() != 0 ||
      max_points(kernel.terms[sums].axes) <= kWord)
    return {};
  const Axis word{run.name, ceil_div(run.extent, place.extent)};
  const std::optional<IndexExpr> start = word_start(input, run, word, program);
  if (!start) return {};

  axes->back() = word;
  const IndexExpr position = *start + place.variable(), done = place.extent * word.variable();
  Words words{.axes = without_ones(*axes), .elements = weights.access.substitute({{run.name, position}})};
  words.elements.keep_within(position - done, run.extent - done);
  // Zero times an infinity is not nothing.
  if (dot == Idiom::DotPairs && program.buffers[weights.buffer].data.all_finite())
    kernel.terms[sums].access.guard = input.access.guard;
  input.access = input.access.substitute({{run.name, *start}});
  words.axes.push_back(place);
  kernel.terms[sums].axes.back() = word;
  kernel.terms[sums].axes = without_ones(kernel.terms[sums].axes);
  const auto load = [&](Kernel& layer) { return layer.add(as_word(input)); };
  return with_word_products(std::move(words), std::move(kernel), sums, load, weights, *dot);
}

int products_in(DType dtype, const Kernel& kernel) {
  const auto is_products = [&](const Term& term) {
    return term.kind == Kind::Reduce && term.dtype == dtype && term.op == ScalarOp::Add &&
           is_map(kernel.terms[term.operands[0]], ScalarOp::Mul);
  };
  if (!kernel.contracts() || std::ranges::count(kernel.terms, Kind::Reduce, &Term::kind) != 1) return -1;
  const auto sums = std::ranges::find_if(kernel.terms, is_products);
  if (sums == kernel.terms.end()) return -1;
  // A product that does not change along the sum might be used outside it.
  const Names needs = kernel.dependencies()[sums->operands[0]];
  const auto is_needed = [&](const Axis& axis) { return needs.contains(axis.name); };
  return std::ranges::any_of(sums->axes, is_needed) ? static_cast<int>(sums - kernel.terms.begin()) : -1;
}

std::optional<Words> find_pairs(const Kernel& kernel, const Program& program, const PipelineOptions& options) {
  if (!multiplies_pairs(options.target) || std::ranges::count(kernel.terms, DType::BF16, &Term::dtype) < 2) return {};
  const Kernel loops = normalize_loops(kernel, program);
  const int sums = products_in(DType::F32, loops);
  std::optional<Words> pairs = sums < 0 ? std::nullopt : in_words(loops, sums, program);
  if (pairs) pairs->cycles = choose_tiling(pairs->kernel, program, options);
  return pairs;
}

// Whether vectors run along the innermost axis of a depthwise layer, and a tile has several pixels.
bool shares_columns(const Kernel& tiled, const Target& target) {
  const Schedule& schedule = tiled.schedule;
  return multiplies_mixed_bytes(target) && tiled.kind == KernelKind::Depthwise && schedule.lanes >= 8 &&
         schedule.rows > 1 && schedule.vector_axis == tiled.axes.back().name;
}

bool has_flag_ending(const Target& target, const char* end) {
  return std::ranges::any_of(target.flags, [&](const std::string& flag) { return flag.ends_with(end); });
}

}  // namespace

int integer_products(const Kernel& kernel) { return products_in(DType::I32, kernel); }

std::optional<std::array<Term, 2>> plain_factors(const Kernel& kernel, int sums, const Program& program) {
  const auto [x, w] = widened_factors(kernel, sums, program);
  if (!x || !w || x->zero >= 0 || w->zero >= 0) return {};
  return std::array{kernel.terms[x->load], kernel.terms[w->load]};
}

Words with_word_products(Words words, Kernel kernel, int sums, const std::function<int(Kernel&)>& add_input,
                         Term weights, Idiom dot) {
  const std::vector<Axis> axes(words.axes.begin(), words.axes.end() - 1);
  weights.access = {{flatten(variables_of(axes), extents_of(axes))}};
  weights.dtype = DType::I32;
  weights.literal = Tensor(DType::I32, {});
  const int product = kernel.terms[sums].operands[0];
  rewrite_terms(kernel, [&](int k) {
    return k == product
               ? add_map(kernel, ScalarOp::Mul, kernel.terms[k].dtype, {add_input(kernel), kernel.add(weights)}, dot)
               : k;
  });
  words.weights = static_cast<int>(std::ranges::find(kernel.terms, weights) - kernel.terms.begin());
  words.kernel = std::move(kernel);
  return words;
}

std::optional<Words> find_words(const Kernel& kernel, const Program& program, const PipelineOptions& options) {
  if (options.target.core != Core::Large || !options.runs("byte-products")) return {};
  if (products_in(DType::F32, kernel) >= 0) return find_pairs(kernel, program, options);
  if (integer_products(kernel) < 0) return {};
  Kernel loops = normalize_loops(kernel, program);
  const int sums = integer_products(loops);
  if (sums < 0) return {};
  const int product = loops.terms[sums].operands[0];
  for (const int factor : loops.terms[product].operands) {
    if (const Term* padded = padded_load(loops, factor, Tensor(DType::I32, {})))
      loops.terms[sums].access.guard = padded->access.guard;
  }
  // Arm multiplies whole lanes and adds in one instruction.
  const auto in_lanes = is_neon(options.target) ? Words{loops} : in_halves(loops, product, program);
  std::optional<Words> best;
  for (std::optional<Words> tried : {in_words(loops, sums, program), in_lanes}) {
    if (!tried) continue;
    tried->cycles = choose_tiling(tried->kernel, program, options);
    if (!best || tried->cycles < best->cycles) best = std::move(tried);
  }
  if (!best || best->weights >= 0 || !shares_columns(best->kernel, options.target)) return best;
  std::optional<Words> columns = in_tap_words(loops, sums, program);
  if (!columns) return best;
  // The tiler does not know that they are shared.
  columns->kernel.schedule = best->kernel.schedule;
  columns->cycles = kColumnsShare * best->cycles;
  return columns;
}

Kernel adopt_words(Words words, Program& program) {
  if (words.weights < 0) return std::move(words.kernel);
  int& buffer = words.kernel.terms[words.weights].buffer;
  const Tensor& old = program.buffers[buffer].data;
  const Tensor all = tabulate(old.reshaped({old.size()}), words.elements, Tensor(old.dtype(), {}), words.axes);
  const Tensor data = Tensor::from_bytes(DType::I32, {all.type().max_bytes() / kWord}, all.bytes());
  buffer = add_weight_buffer(data, program);
  return std::move(words.kernel);
}

bool has_dot_products(const Target& target) {
  return multiplies_mixed_bytes(target) || has_flag_ending(target, "dotprod");
}

bool multiplies_mixed_bytes(const Target& target) { return has_flag_ending(target, "vnni"); }

bool multiplies_pairs(const Target& target) { return has_flag_ending(target, "bf16"); }

}  // namespace ingot
