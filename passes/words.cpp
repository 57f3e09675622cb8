#include "passes/words.h"

#include <algorithm>

#include "ir/idiom.h"
#include "ir/instruction_sets.h"
#include "passes/loops.h"
#include "passes/term_bounds.h"
#include "passes/term_edits.h"
#include "passes/tiling.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr int64_t kWord = 4;

std::optional<Words> in_halves(Kernel kernel, int product, const Program& program) {
  TermBounds bounds(kernel, program);
  std::vector<int> factors = kernel.terms[product].operands;
  if (!bounds(factors[0]).fits(DType::I16) || !bounds(factors[1]).fits(DType::I16)) return {};
  if (bounds(factors[0]).lo >= 0) std::swap(factors[0], factors[1]);
  const bool masks = bounds(factors[1]).lo < 0;
  rewrite_terms(kernel, [&](int k) {
    if (k != product) return k;
    if (masks)
      factors[1] = add_map(kernel, ScalarOp::And, DType::I32, {factors[1], add_literal(kernel, DType::I32, 0xFFFF)});
    return add_map(kernel, ScalarOp::Mul, DType::I32, factors, Idiom::MulHalves);
  });
  return Words{std::move(kernel)};
}

// Where each word of a run starts. Bytes past the run get weights of 0, but they must be there to be read: or else the
// last word steps back, over bytes that it has had.
std::optional<IndexExpr> word_start(const Term& input, const Axis& run, const Axis& word, const Program& program) {
  const int64_t length = run.max_extent(), excess = kWord * word.max_extent() - length;
  const Type held = program.buffers[input.buffer].held_type();
  const bool has_room = is_static(held.shape) && input.access.index[0].range().hi + excess < held.max_bytes();
  if (excess == 0 || (length < kWord && has_room)) return kWord * word.variable();
  return length < kWord ? std::nullopt : std::optional(min(kWord * word.variable(), length - kWord));
}

std::optional<Words> in_bytes(Kernel kernel, int sums, const Program& program) {
  const int product = kernel.terms[sums].operands[0];
  std::optional<Widened> x = widened(kernel, kernel.terms[product].operands[0]);
  std::optional<Widened> w = widened(kernel, kernel.terms[product].operands[1]);
  if (!x || !w || x->zero >= 0 || w->zero >= 0) return {};
  if (program.buffers[kernel.terms[x->load].buffer].storage == Storage::Weight) std::swap(x, w);
  Term input = kernel.terms[x->load], weights = kernel.terms[w->load];
  std::optional<std::vector<Axis>> axes = packable_axes(kernel, weights, program);
  const Axis run = kernel.terms[sums].axes.back();
  if (!is_byte(input.dtype) || weights.dtype != DType::I8 || !axes || axes->empty() || axes->back() != run ||
      input.access.index[0].stride(run.name) != 1 || input.access.guard_uses(run.name) || input.literal.as_int() != 0 ||
      weights.literal.as_int() != 0 || max_points(kernel.terms[sums].axes) <= kWord)
    return {};
  const Axis word{run.name, ceil_div(run.extent, kWord)}, byte{"byte", kWord};
  const std::optional<IndexExpr> start = word_start(input, run, word, program);
  if (!start) return {};

  axes->back() = word;
  Words words{.axes = without_ones(*axes), .bytes = weights.access.substitute({{run.name, *start + byte.variable()}})};
  words.bytes.keep_within(*start + byte.variable() - kWord * word.variable(), run.extent - kWord * word.variable());
  const Idiom dot = input.dtype == DType::U8 ? Idiom::DotUnsigned : Idiom::DotSigned;
  input.access = input.access.substitute({{run.name, *start}});
  input.idiom = Idiom::Word;
  weights.access = {{flatten(variables_of(words.axes), extents_of(words.axes))}};
  input.dtype = weights.dtype = DType::I32;
  input.literal = weights.literal = Tensor(DType::I32, {});
  kernel.terms[sums].axes.back() = word;
  kernel.terms[sums].axes = without_ones(kernel.terms[sums].axes);
  rewrite_terms(kernel, [&](int k) {
    return k == product ? add_map(kernel, ScalarOp::Mul, DType::I32, {kernel.add(input), kernel.add(weights)}, dot) : k;
  });
  words.weights = static_cast<int>(std::ranges::find(kernel.terms, weights) - kernel.terms.begin());
  words.axes.push_back(byte);
  words.kernel = std::move(kernel);
  return words;
}

}  // namespace

int integer_products(const Kernel& kernel) {
  const auto is_products = [&](const Term& term) {
    return term.kind == Kind::Reduce && term.dtype == DType::I32 && term.op == ScalarOp::Add &&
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

std::optional<Words> find_words(const Kernel& kernel, const Program& program, const PipelineOptions& options) {
  if (options.target.core != Core::Large || !options.runs("byte-products") || integer_products(kernel) < 0) return {};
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
  for (std::optional<Words> tried : {in_bytes(loops, sums, program), in_lanes}) {
    if (!tried) continue;
    tried->cycles = choose_tiling(tried->kernel, program, options);
    if (!best || tried->cycles < best->cycles) best = std::move(tried);
  }
  return best;
}

Kernel adopt_words(Words words, Program& program) {
  if (words.weights < 0) return std::move(words.kernel);
  int& buffer = words.kernel.terms[words.weights].buffer;
  const Tensor& old = program.buffers[buffer].data;
  const Tensor bytes = tabulate(old.reshaped({old.size()}), words.bytes, Tensor(DType::I8, {}), words.axes);
  const Tensor data = Tensor::from_bytes(DType::I32, {bytes.size() / kWord}, bytes.bytes());
  buffer = program.add_buffer({Storage::Weight, data.type(), "", data});
  return std::move(words.kernel);
}

bool has_dot_products(const Target& target) {
  const auto is_dot = [](const std::string& flag) { return flag.ends_with("vnni") || flag.ends_with("dotprod"); };
  return std::ranges::any_of(target.flags, is_dot);
}

}  // namespace ingot
