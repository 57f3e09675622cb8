// TFLite adds a bias, multiplies, rounds twice and adds a zero point. All of that is one 64-bit multiply-add and a
// shift, but for the ties of negative numbers, which need not be right where a ReLU follows. The limits of a byte are
// left to the instructions that pack it.
#include <algorithm>
#include <array>

#include "ir/arithmetic.h"
#include "ir/idiom.h"
#include "passes/narrow/byte_sums.h"
#include "passes/narrow/simplify_integers.h"
#include "passes/narrow/term_bounds.h"
#include "passes/pipeline.h"
#include "passes/rewrites.h"
#include "passes/term_edits.h"
#include "passes/term_values.h"

namespace ingot {
namespace {

using enum ScalarOp;
using Wide = __int128;

bool fits_32_bits(Wide value) { return value > INT32_MIN && value <= INT32_MAX; }

/// `round_shift(mul_high((x << lift) + bias, multiplier), shift)`, with constants for each point of some axes.
struct Scaling {
  int x;
  int64_t lift = 0;
  Bounds bounds;  ///< Of x.
  std::vector<Axis> axes;
  Ints biases, multipliers, shifts;
};

/// The operands of `Idiom::RescaleAway` after the first: multiplier, low and high addend, shift and threshold.
using Tables = std::array<Tensor, 5>;

// Doubling puts all of `mul_high` in a product's upper word. Otherwise its last bit is lost, and the shift is 1 less.
std::optional<Tables> make_tables(const Scaling& scaling, int64_t zero, bool doubles) {
  const int64_t count = std::ssize(scaling.shifts), lost = doubles ? 0 : 1;
  Tables tables;
  for (Tensor& table : tables) table = Tensor(DType::I32, {count});
  for (int64_t k = 0; k < count; ++k) {
    const int64_t multiplier = scaling.multipliers[k], shift = multiplier == 0 ? 1 : scaling.shifts[k];
    if (multiplier < 0 || shift < lost || shift > 31) return {};
    const Wide origin = (Wide{2 * zero + 1} << shift) >> 1;
    const Wide addend = (Wide{scaling.biases[k]} * multiplier + (1 << 30) + (origin << 31)) << (1 - lost);
    for (const double end : {scaling.bounds.lo, scaling.bounds.hi}) {
      const Wide x = static_cast<Wide>(end) << scaling.lift, operand = x << (1 - lost);
      if (!fits_32_bits(x + scaling.biases[k]) || !fits_32_bits(operand) ||
          !fits_32_bits((operand * multiplier + addend) >> 32) || (doubles && !fits_32_bits(origin)))
        return {};
    }
    const std::array<Wide, 5> row = {multiplier, addend, addend >> 32, shift - lost, shift == 0 ? INT32_MIN : origin};
    for (size_t j = 0; j < row.size(); ++j) tables[j].mutable_elements<int32_t>()[k] = static_cast<int32_t>(row[j]);
  }
  return tables;
}

class Requantizer {
 public:
  Requantizer(Kernel& kernel, Program& program, const std::map<int, Bounds>& stored)
      : kernel_(kernel), program_(program), bounds_(kernel, program, &stored) {}

  /// Gives the bounds of what the kernel stores.
  Bounds run() {
    const size_t count = kernel_.terms.size();
    Term store = kernel_.store();
    const Bounds stored = bounds_(store.operands[0]);
    const bool narrows = narrows_within_limits(store.operands[0]);
    for (int& operand : store.operands) operand = lowered(operand);
    Term last = kernel_.terms[store.operands[0]];
    if (narrows) store.operands[0] = saturating(last.operands[0], last.dtype);
    if (last.idiom == Idiom::LookUp) {
      last.operands = {saturating(last.operands[0], DType::U8)};
      store.operands[0] = kernel_.add(last);
    }
    if (kernel_.terms.size() > count) kernel_.compact(kernel_.add(store));
    return stored;
  }

 private:
  // The terms that there were stay as they are, so that their bounds are known.
  int lowered(int k) {
    if (lowered_.contains(k)) return lowered_[k];
    if (const std::optional<int> scaled = rescaled(k, INT32_MIN)) return lowered_[k] = *scaled;
    Term term = as_look_up(kernel_.terms[k]);
    const std::optional<int64_t> floor = is_map(term, Max) ? integer_at(kernel_, term.operands[1]) : std::nullopt;
    for (int& operand : term.operands) {
      const std::optional<int> scaled = floor ? rescaled(operand, *floor) : std::nullopt;
      operand = scaled ? *scaled : lowered(operand);
    }
    return lowered_[k] = term == kernel_.terms[k] ? k : kernel_.add(term);
  }

  // A function of one byte is a table that fits in four registers.
  Term as_look_up(Term load) const {
    if (!is_table_load(kernel_, load, program_) || !is_byte(load.dtype)) return load;
    const Term& subscript = kernel_.terms[load.operands[0]];
    if (program_.buffers[load.buffer].bytes() != 256 || kernel_.terms[subscript.operands[0]].dtype != DType::I32)
      return load;
    load.operands = subscript.operands;
    load.access = {{0}};
    load.idiom = Idiom::LookUp;
    return load;
  }

  std::optional<Scaling> find_scaling(int k, bool takes_bias) {
    std::vector<int> constants;
    if (is_map(kernel_.terms[k], RoundShift)) {
      constants.push_back(kernel_.terms[k].operands[1]);
      k = kernel_.terms[k].operands[0];
    }
    if (!is_map(kernel_.terms[k], MulHigh) || kernel_.terms[k].dtype != DType::I32) return {};
    constants.push_back(kernel_.terms[k].operands[1]);
    const std::optional<std::vector<Axis>> axes = constant_axes(kernel_, constants, program_);
    if (!axes) return {};
    Scaling scaling{.x = kernel_.terms[k].operands[0], .axes = *axes};
    const std::vector<Addend> addends = takes_bias ? take_addends(scaling, constants) : std::vector<Addend>{};
    const auto values = [&](int term) {
      return constant_values(kernel_.terms[term], scaling.axes, program_).as_ints();
    };
    scaling.multipliers = values(constants.back());
    scaling.biases.resize(scaling.multipliers.size());
    scaling.shifts = constants.size() == 2 ? values(constants[0]) : scaling.biases;
    for (const Addend& addend : addends) {
      std::ranges::transform(
          scaling.biases, values(addend.term), scaling.biases.begin(),
          [&](int64_t sum, int64_t more) { return static_cast<int32_t>(sum + more * addend.factor); });
    }
    scaling.bounds = bounds_(scaling.x);
    return scaling;
  }

  struct Addend {
    int term;
    int64_t factor;
  };

  // Moves x past the constants that are added to it, and past shifts to the left.
  std::vector<Addend> take_addends(Scaling& scaling, std::vector<int> constants) const {
    std::vector<Addend> addends;
    for (;; scaling.x = kernel_.terms[scaling.x].operands[0]) {
      const Term& term = kernel_.terms[scaling.x];
      if (is_map(term, ShiftLeft)) {
        const int64_t count = integer_at(kernel_, term.operands[1]).value_or(-1);
        if (count < 0 || scaling.lift + count > 30) return addends;
        scaling.lift += count;
        continue;
      }
      if (!is_map(term, Add) && !is_map(term, Sub)) return addends;
      constants.push_back(term.operands[1]);
      const std::optional<std::vector<Axis>> axes = constant_axes(kernel_, constants, program_);
      if (!axes) return addends;
      scaling.axes = *axes;
      addends.push_back({term.operands[1], int64_t{term.op == Add ? 1 : -1} << scaling.lift});
    }
  }

  // What is at most `floor` need only stay so.
  std::optional<int> rescaled(int k, int64_t floor) {
    const auto [base, zero] = offset_of(kernel_, k);
    for (const bool takes_bias : {true, false}) {
      const std::optional<Scaling> scaling = find_scaling(base, takes_bias);
      if (!scaling) return {};
      const auto is_shifted = [](int64_t shift) { return shift > 0; };
      const bool floors = floor >= zero && std::abs(zero) <= UINT16_MAX;
      const bool ties = !floors && std::ranges::any_of(scaling->shifts, is_shifted);
      for (const int64_t taken : {zero, int64_t{0}}) {
        for (const bool doubles : {ties, true}) {
          if (const std::optional<Tables> tables = make_tables(*scaling, taken, doubles))
            return add_offset(kernel_, add_rescale(*scaling, *tables, doubles, ties), zero - taken);
        }
      }
    }
    return {};
  }

  int add_rescale(const Scaling& scaling, const Tables& tables, bool doubles, bool ties) {
    int x = lowered(scaling.x);
    if (const auto lift = static_cast<double>(scaling.lift + (doubles ? 1 : 0)); lift > 0)
      x = add_with(kernel_, ShiftLeft, x, lift);
    std::vector<int> operands = {x};
    for (const Tensor& table : std::span(tables).first(ties ? 5 : 4))
      operands.push_back(add_table(kernel_, table, scaling.axes, program_));
    return add_map(kernel_, MulHigh, DType::I32, operands, ties ? Idiom::RescaleAway : Idiom::Rescale);
  }

  bool narrows_within_limits(int k) {
    const Term& cast = kernel_.terms[k];
    return is_map(cast, Cast) && is_byte(cast.dtype) && kernel_.terms[cast.operands[0]].dtype == DType::I32 &&
           bounds_(cast.operands[0]).fits(cast.dtype);
  }

  int saturating(int k, DType dtype) {
    return add_map(kernel_, Cast, dtype, {without_limits(k, limits_of(dtype))}, Idiom::Saturate);
  }

  int without_limits(int k, Interval limits) {
    Term term = kernel_.terms[k];
    const bool bounds = is_map(term, Min) || is_map(term, Max);
    const std::optional<int64_t> limit = bounds ? integer_at(kernel_, term.operands[1]) : std::nullopt;
    if (!limit) return k;
    term.operands[0] = without_limits(term.operands[0], limits);
    return (term.op == Min ? *limit >= limits.hi : *limit <= limits.lo) ? term.operands[0] : kernel_.add(term);
  }

  Kernel& kernel_;
  Program& program_;
  TermBounds bounds_;
  std::map<int, int> lowered_;
};

bool touches_small_integers(const Kernel& kernel) {
  return std::ranges::any_of(kernel.terms,
                             [](const Term& term) { return is_integer(term.dtype) && size_of(term.dtype) <= 2; });
}

}  // namespace

void simplify_requantization(Program& program, const PipelineOptions& options) {
  if (options.target.core != Core::Large) return;
  std::map<int, int> writers;
  for (const Kernel* kernel : program.all_kernels()) ++writers[kernel->store().buffer];
  std::map<int, Bounds> stored;
  for (Kernel* kernel : program.all_kernels()) {
    if (kernel->is_opaque() || !touches_small_integers(*kernel)) continue;
    if (!admit_rewrite("simplifies a kernel's integer arithmetic", kernel->sources)) continue;
    simplify_integers(*kernel, program);
    simplify_byte_sums(*kernel, program);
    const Bounds bounds = Requantizer(*kernel, program, stored).run();
    const int id = kernel->store().buffer;
    if (writers[id] == 1 && program.buffers[id].storage == Storage::Arena) stored[id] = bounds;
  }
}

}  // namespace ingot
