// The program level: kernels in call order over buffers, with structured control flow.
#pragma once

#include "ir/kernel.h"

namespace ingot {

enum class Storage : uint8_t { Arena, Input, Output, Weight };

struct Buffer {
  Storage storage = Storage::Arena;
  Type type;
  std::string name;        ///< Of an input or output, as in the model.
  Tensor data;             ///< Of a weight.
  int inner_axis = -1;     ///< If set, this axis is moved innermost in memory. The others keep their order.
  bool rewritten = false;  ///< Some element is written by more than one kernel.
  int over = -1;           ///< The buffer whose memory this one takes over.
  int64_t offset = 0;      ///< In the arena.

  int64_t bytes() const { return type.max_bytes(); }
  /// The position in memory, in elements.
  IndexExpr address(const Shape& index) const;
};

/// Control flow is bracketed: `Loop` ... `End`, and `If` ... `Else` ... `End`.
struct Step {
  enum class Kind : uint8_t { Call, Symbol, Loop, If, Else, End };
  Kind kind = Kind::Call;
  Kernel kernel;
  int buffer = -1;     ///< What a symbol is read from, or the condition of a branch or loop.
  std::string symbol;  ///< What a symbol or loop defines.
  Interval range;      ///< Of a symbol.
  IndexExpr trips;
};

struct Program {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  /// Buffers, in the model's order. An output that is `over` an input shares the caller's memory with it.
  std::vector<int> inputs, outputs;
  bool scheduled = false;  ///< From then on, every index is one address.
  int64_t arena_bytes = 0;

  /// In call order.
  std::vector<const Kernel*> kernels() const;
  std::vector<Kernel*> kernels();
  int add_buffer(Buffer buffer);
  /// The first of the buffers that take over each other's memory.
  int owner(int buffer) const;
  /// Of the weights that are read.
  int64_t weight_bytes() const;
};

constexpr int64_t kArenaAlignment = 64;

/// The steps during which each buffer's contents matter; nothing for a buffer that is never touched.
std::vector<std::optional<Interval>> lifetimes(const Program& program);
/// As `lifetimes`, but a buffer that takes over memory starts once its predecessor has ended.
std::vector<std::optional<Interval>> tenancies(const Program& program);
/// The largest sum of arena buffers alive at once.
int64_t arena_lower_bound(const Program& program);
std::string print_program(const Program& program);

}  // namespace ingot
