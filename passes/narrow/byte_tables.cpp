#include "passes/narrow/byte_tables.h"

#include <algorithm>
#include <numeric>

#include "ir/arithmetic.h"
#include "ir/idiom.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr int64_t kCodes = 256;

/// A term at each value of the byte that it follows from.
struct Function {
  int byte = -1;  ///< -1 if it follows from none.
  Tensor values;
  double cycles = 0;
};

Tensor every_code(DType dtype) {
  Ints codes(kCodes);
  std::iota(codes.begin(), codes.end(), limits_of(dtype).lo);
  return cast_elements(Tensor::of_ints(codes), dtype);
}

// A position that is out of range belongs to a code that does not occur.
Tensor take(const Tensor& table, const Ints& positions) {
  const int64_t size = size_of(table.dtype());
  std::string bytes;
  for (const int64_t position : positions)
    bytes += table.bytes().substr(std::clamp<int64_t>(position, 0, table.size() - 1) * size, size);
  return Tensor::from_bytes(table.dtype(), {std::ssize(positions)}, bytes);
}

class Tabulator {
 public:
  // With 16 lanes a table is in registers. Otherwise it is read a lane at a time.
  Tabulator(Kernel& kernel, const Target& target, Program& program)
      : kernel_(kernel), program_(program), look_up_cycles_(target.lanes == 16 ? 12 : 40) {}

  int operator()(int k) {
    const Term term = kernel_.terms[k];
    std::optional<Function> function = function_of(term);
    if (!function && is_byte(term.dtype) && term.kind != Kind::Store) function = {k, every_code(term.dtype)};
    if (!function) return k;
    if (is_byte(term.dtype) && term.kind == Kind::Map && function->byte >= 0 && function->cycles > look_up_cycles_)
      k = add_look_up(*function);
    known_[k] = *function;
    return k;
  }

 private:
  std::optional<Function> function_of(const Term& term) const {
    if (term.kind == Kind::Literal) return Function{-1, take(term.literal, Ints(kCodes))};
    Function function;
    std::vector<Tensor> operands;
    for (const int operand : term.operands) {
      const auto found = known_.find(operand);
      if (found == known_.end()) return {};
      const Function& part = found->second;
      if (std::min(part.byte, function.byte) >= 0 && part.byte != function.byte) return {};
      function.byte = std::max(function.byte, part.byte);
      function.cycles += part.cycles;
      operands.push_back(part.values);
    }
    if (term.kind == Kind::Map && term.idiom == Idiom::None && term.op != ScalarOp::UserCall) {
      function.values = map_elements(term.op, term.dtype, operands);
      function.cycles += kernel_.has_vector_form(term) ? info(term.op).vector_cycles : look_up_cycles_;
    } else if (term.kind == Kind::Subscript && !term.checked) {
      function.values = operands[0];
    } else if (is_table_load(kernel_, term, program_)) {
      function.values = take(program_.buffers[term.buffer].data, operands[0].as_ints());
      function.cycles += look_up_cycles_;
    } else {
      return {};
    }
    return function;
  }

  int add_look_up(const Function& function) {
    const int wide = add_map(kernel_, ScalarOp::Cast, DType::I32, {function.byte});
    const int position = add_offset(kernel_, wide, -limits_of(kernel_.terms[function.byte].dtype).lo);
    const Axis axis{kernel_.fresh_name('g'), kCodes};
    const int subscript = kernel_.add(
        {.kind = Kind::Subscript, .dtype = DType::I64, .operands = {position}, .axes = {axis}, .checked = false});
    const int load = add_weights(kernel_, function.values, {axis}, program_);
    kernel_.terms[load].operands = {subscript};
    return load;
  }

  Kernel& kernel_;
  Program& program_;
  const double look_up_cycles_;
  std::map<int, Function> known_;
};

}  // namespace

void tabulate_bytes(Kernel& kernel, const Target& target, Program& program) {
  if (std::ranges::count_if(kernel.terms, is_byte, &Term::dtype) > 2)
    rewrite_terms(kernel, Tabulator(kernel, target, program));
}

}  // namespace ingot
