// Reads and rewrites the terms of a kernel. Terms are added at its end, so `Kernel::compact` must follow.
#pragma once

#include "ir/program.h"

namespace ingot {

inline bool is_byte(DType dtype) { return dtype == DType::I8 || dtype == DType::U8; }
/// What is added to a byte of the other sign to store it as this one.
inline int flip_towards(DType byte) { return byte == DType::U8 ? 128 : -128; }
/// Whether the term is this operation, as the IR has it.
bool is_map(const Term& term, ScalarOp op);
bool loads_weights(const Term& term, const Program& program);
/// Those of the axes that the access follows.
std::vector<Axis> axes_used(std::vector<Axis> axes, const Access& access);
/// Its value, if the term is an integer literal.
std::optional<int64_t> integer_at(const Kernel& kernel, int term);
/// Whether the term reads a vector of weights at one subscript, which needs no check.
bool is_table_load(const Kernel& kernel, const Term& term, const Program& program);

/// Gives the buffer, not a term.
int add_weight_buffer(const Tensor& data, Program& program);
int add_literal(Kernel& kernel, DType dtype, double value);
int add_map(Kernel& kernel, ScalarOp op, DType dtype, std::vector<int> operands, Idiom idiom = {});
/// `op` of two terms, which has the type of the first.
int add_binary(Kernel& kernel, ScalarOp op, int a, int b);
/// The same, of a term and a literal of its type.
int add_with(Kernel& kernel, ScalarOp op, int a, double number);
int add_nan_as_zero(Kernel& kernel, int x);
/// A load of new weights, which have an element for every point of the axes.
int add_weights(Kernel& kernel, const Tensor& values, const std::vector<Axis>& axes, Program& program);
/// The same, or a literal if all are equal.
int add_table(Kernel& kernel, const Tensor& values, const std::vector<Axis>& axes, Program& program);
/// `x + amount` in i32, as the subtraction of a zero point.
int add_offset(Kernel& kernel, int x, int64_t amount);

/// Replaces each term, operands first, by the one that `rule` gives for it.
void rewrite_terms(Kernel& kernel, const std::function<int(int term)>& rule);
/// Frees the data of weights that have been replaced wherever they were read.
void release_unread_weights(Program& program);

}  // namespace ingot
