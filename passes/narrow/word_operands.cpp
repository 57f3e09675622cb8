// A product of two tensors of bytes that are both known only at run time, as in quantized attention. Each is copied as
// words of four along the sum, with the sign that the processor multiplies, and
//
//   sum (x - a) (y - b)  =  sum x y  -  b sum x  -  a (sum y - n b).
#include <algorithm>

#include "ir/idiom.h"
#include "ir/instruction_sets.h"
#include "passes/narrow/side_kernels.h"
#include "passes/narrow/words.h"
#include "passes/pipeline.h"
#include "passes/term_edits.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using enum ScalarOp;
using enum DType;
using Kind = Term::Kind;
using Axes = std::vector<Axis>;

constexpr int64_t kWord = 4, kLeastDepth = 8;
// A copy must be read this often to pay, in a product of at least this size.
constexpr double kLeastReuse = 8, kLeastProducts = 1 << 14;
constexpr int32_t kOnes = 0x01010101, kSigns = static_cast<int32_t>(0x80808080U);

bool is_worth_copying(const Kernel& kernel, const Widened& operand, const Axis& run, const Program& program) {
  const Term& load = kernel.terms[operand.load];
  return is_byte(load.dtype) && load.access.guard.empty() && load.access.uses(run.name) &&
         program.buffers[load.buffer].storage != Storage::Weight &&
         (operand.zero < 0 || !kernel.dependencies()[operand.zero].contains(run.name)) &&
         max_points(kernel.axes) >= kLeastReuse * max_points(axes_used(kernel.axes, load.access));
}

class WordCopier {
 public:
  WordCopier(Kernel& kernel, const Axis& run, Program& program)
      : kernel_(kernel), run_(run), word_{run.name, ceil_div(run.extent, kWord)}, program_(program) {}

  int add_products(const Widened& first, const Widened& second, DType first_byte) {
    const Operand x = copy(first, first_byte), y = copy(second, I8);
    const int products = add_map(kernel_, Mul, I32, {kernel_.add(x.words), kernel_.add(y.words)}, dot_of(x.byte));
    int total = add_sum(kernel_, products, {word_});
    if (y.zero >= 0) total = map(Sub, total, map(Mul, y.zero, add_total(x)));
    if (x.zero < 0) return total;
    int steps = add_total(y);
    if (y.zero >= 0)
      steps = map(Sub, steps,
                  map(Mul, y.zero, kernel_.add({.kind = Kind::Index, .dtype = I32, .access = {{run_.extent}}})));
    return map(Sub, total, map(Mul, x.zero, steps));
  }

  std::vector<Kernel> before;

 private:
  struct Operand {
    Term words;
    Axes axes;  ///< All that they follow but the sum's.
    DType byte;
    int zero;  ///< A term of the product's kernel, or -1 for 0.
  };

  static Idiom dot_of(DType byte) { return byte == U8 ? Idiom::DotUnsigned : Idiom::DotSigned; }
  int map(ScalarOp op, int a, int b) { return add_map(kernel_, op, I32, {a, b}); }

  Operand copy(const Widened& operand, DType byte) {
    const Term load = kernel_.terms[operand.load];
    const Axes axes = axes_used(kernel_.axes, load.access);
    Kernel& copier = before.emplace_back(Kernel{.kind = KernelKind::Map, .axes = joined<Axis>({axes, {word_}})});
    const bool flips = load.dtype != byte;
    int words = has_whole_words(load) ? add_whole(copier, load) : add_joined(copier, load, flips);
    if (flips) words = add_with(copier, Xor, words, kSigns);
    // Vectors will run along the product's last axis.
    if (!axes.empty() && axes.back() == kernel_.axes.back()) std::swap(copier.axes.back(), copier.axes.end()[-2]);
    return {store_in_buffer(copier, words, program_), axes, byte, moved(operand.zero, flips ? flip_towards(byte) : 0)};
  }

  int moved(int zero, int64_t amount) {
    const std::optional<int64_t> known = zero < 0 ? 0 : integer_at(kernel_, zero);
    if (!known) return add_offset(kernel_, zero, amount);
    return *known + amount == 0 ? -1 : add_literal(kernel_, I32, static_cast<double>(*known + amount));
  }

  bool has_whole_words(const Term& load) const {
    const Buffer& buffer = program_.buffers[load.buffer];
    return buffer.storage != Storage::State && mod(run_.extent, kWord) == 0 &&
           buffer.address(load.access.index).stride(run_.name) == 1;
  }

  int add_whole(Kernel& copier, Term load) {
    program_.buffers[load.buffer].pinned = true;
    load.access = load.access.substitute({{run_.name, kWord * word_.variable()}});
    return copier.add(as_word(load));
  }

  // Bytes past the end of the sum are 0 once they are flipped.
  int add_joined(Kernel& copier, const Term& load, bool flips) const {
    int word = -1;
    for (int k = 0; k < kWord; ++k) {
      Term byte = load;
      byte.access = load.access.substitute({{run_.name, kWord * word_.variable() + k}});
      byte.access.keep_within(kWord * word_.variable() + k, run_.extent);
      byte.literal = Tensor::scalar(load.dtype, flips ? flip_towards(load.dtype) : 0);
      const int wide = add_map(copier, Cast, I32, {copier.add(byte)});
      const int placed = add_with(copier, ShiftLeft, add_with(copier, And, wide, UINT8_MAX), 8 * k);
      word = k == 0 ? placed : add_binary(copier, Or, word, placed);
    }
    return word;
  }

  int add_total(const Operand& operand) {
    Kernel& summer = before.emplace_back(Kernel{.kind = KernelKind::Reduce, .axes = operand.axes});
    const int words = summer.add(operand.words), ones = add_literal(summer, I32, kOnes);
    const int bytes = add_map(
        summer, Mul, I32, operand.byte == U8 ? std::vector{words, ones} : std::vector{ones, words}, Idiom::DotUnsigned);
    return kernel_.add(store_in_buffer(summer, add_sum(summer, bytes, {word_}), program_));
  }

  Kernel& kernel_;
  const Axis run_, word_;
  Program& program_;
};

}  // namespace

void word_operands(Program& program, const PipelineOptions& options) {
  if (options.target.core != Core::Large || options.max_ram) return;
  edit_calls(program, [&](Kernel& kernel) -> std::vector<Kernel> {
    const int sums = integer_products(kernel);
    if (sums < 0 || sums != kernel.anchor() || kernel.terms[sums].axes.size() != 1) return {};
    const Axis run = kernel.terms[sums].axes[0];
    const auto factors = widened_factors(kernel, sums, program);
    const std::optional<Widened>&x = factors.first, &y = factors.second;
    if (!x || !y || !is_worth_copying(kernel, *x, run, program) || !is_worth_copying(kernel, *y, run, program) ||
        run.max_extent() < kLeastDepth || max_points(kernel.axes) * max_points({run}) < kLeastProducts)
      return {};
    WordCopier copier(kernel, run, program);
    rewrite_terms(kernel,
                  [&](int k) { return k == sums ? copier.add_products(*x, *y, activation_byte(options.target)) : k; });
    return std::move(copier.before);
  });
}

}  // namespace ingot
