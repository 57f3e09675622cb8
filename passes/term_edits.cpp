#include "passes/term_edits.h"

#include "ir/idiom.h"

namespace ingot {

using Kind = Term::Kind;

bool is_map(const Term& term, ScalarOp op) {
  return term.kind == Kind::Map && term.op == op && term.idiom == Idiom::None;
}

bool loads_weights(const Term& term, const Program& program) {
  return term.kind == Kind::Load && program.buffers[term.buffer].storage == Storage::Weight;
}

std::vector<Axis> axes_used(std::vector<Axis> axes, const Access& access) {
  std::erase_if(axes, [&](const Axis& axis) { return !access.uses(axis.name); });
  return axes;
}

std::optional<int64_t> integer_at(const Kernel& kernel, int term) {
  const Term& found = kernel.terms[term];
  return found.kind == Kind::Literal && is_integer(found.dtype) ? std::optional(found.literal.as_int()) : std::nullopt;
}

bool is_table_load(const Kernel& kernel, const Term& term, const Program& program) {
  if (!loads_weights(term, program) || term.idiom != Idiom::None || term.operands.size() != 1) return false;
  const Term& subscript = kernel.terms[term.operands[0]];
  return !subscript.checked && term.access == Access{{subscript.axes[0].variable()}};
}

int add_weight_buffer(const Tensor& data, Program& program) {
  return program.add_buffer({Storage::Weight, data.type(), "", data});
}

int add_literal(Kernel& kernel, DType dtype, double value) {
  return kernel.add({.dtype = dtype, .literal = Tensor::scalar(dtype, value)});
}

int add_map(Kernel& kernel, ScalarOp op, DType dtype, std::vector<int> operands, Idiom idiom) {
  return kernel.add({.kind = Kind::Map, .dtype = dtype, .op = op, .operands = std::move(operands), .idiom = idiom});
}

int add_binary(Kernel& kernel, ScalarOp op, int a, int b) { return add_map(kernel, op, kernel.terms[a].dtype, {a, b}); }

int add_with(Kernel& kernel, ScalarOp op, int a, double number) {
  return add_binary(kernel, op, a, add_literal(kernel, kernel.terms[a].dtype, number));
}

int add_nan_as_zero(Kernel& kernel, int x) {
  const DType dtype = kernel.terms[x].dtype;
  const int is_number = add_map(kernel, ScalarOp::Equal, DType::Bool, {x, x});
  return add_map(kernel, ScalarOp::Select, dtype, {is_number, x, add_literal(kernel, dtype, 0)});
}

int add_weights(Kernel& kernel, const Tensor& values, const std::vector<Axis>& axes, Program& program) {
  const Tensor data = values.reshaped(to_ints(extents_of(axes)));
  return kernel.add({.kind = Kind::Load,
                     .dtype = data.dtype(),
                     .buffer = add_weight_buffer(data, program),
                     .access = {variables_of(axes)},
                     .literal = Tensor(data.dtype(), {})});
}

int add_table(Kernel& kernel, const Tensor& values, const std::vector<Axis>& axes, Program& program) {
  return values.is_uniform() ? add_literal(kernel, values.dtype(), values.as_double())
                             : add_weights(kernel, values, axes, program);
}

int add_offset(Kernel& kernel, int x, int64_t amount) {
  const auto zero = static_cast<int32_t>(-amount);
  return zero == 0 ? x : add_map(kernel, ScalarOp::Sub, DType::I32, {x, add_literal(kernel, DType::I32, zero)});
}

void rewrite_terms(Kernel& kernel, const std::function<int(int term)>& rule) {
  const int count = static_cast<int>(kernel.terms.size());
  std::vector<int> moved;
  bool changed = false;
  for (int k = 0; k < count; ++k) {
    for (int& operand : kernel.terms[k].operands) operand = moved[operand];
    moved.push_back(rule(k));
    changed = changed || moved[k] != k;
  }
  if (changed || std::ssize(kernel.terms) > count) kernel.compact(moved.back());
}

void release_unread_weights(Program& program) {
  const std::set<int> read = program.weights();
  for (int id = 0; id < std::ssize(program.buffers); ++id) {
    if (!read.contains(id)) program.buffers[id].data = {};
  }
}

}  // namespace ingot
