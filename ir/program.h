// The program level: kernels in call order over buffers, with structured control flow.
#pragma once

#include "ir/kernel.h"
#include "ir/ports.h"

namespace ingot {

/// A local is one integer on its way to becoming a symbol.
enum class Storage : uint8_t { Arena, Input, Output, Weight, Local, State };

struct Buffer {
  Storage storage = Storage::Arena;
  Type type;
  std::string name;        ///< Of an input, output or state, as in the model.
  Tensor data;             ///< Of a weight.
  int inner_axis = -1;     ///< If set, this axis is moved innermost in memory. The others keep their order.
  bool rewritten = false;  ///< Some element is written by more than one kernel.
  bool pinned = false;     ///< A hand-written routine needs it whole and row-major.
  int over = -1;           ///< The buffer whose memory this one takes over.
  int64_t offset = 0;      ///< In the arena or the state.
  /// If set, only `held_rows` positions along this axis have memory, and row r is at r mod `held_rows`.
  int held_axis = -1;
  int64_t held_rows = 0;
  bool carried = false;  ///< It is used only inside a loop over bands, but one trip reads what another wrote.
  /// A buffer that is last read while this one is written. The two may overlap if that one starts at least `margin`
  /// bytes higher.
  int behind = -1;
  int64_t margin = 0;

  bool is_output() const { return storage == Storage::Output; }
  /// The part that has memory.
  Type held_type() const;
  int64_t bytes() const { return held_axis < 0 ? type.max_bytes() : held_type().max_bytes(); }
  /// The position in memory, in elements. Once kernels are scheduled, every index is one such address.
  IndexExpr address(const Shape& index) const;
};

/// Control flow is bracketed: `Loop` ... `End`, and `If` ... `Else` ... `End`.
struct Step {
  enum class Kind : uint8_t { Call, Symbol, Loop, If, Else, End };
  /// On a GPU, how it follows the step before. A launch is made of phases, with a barrier between each two.
  enum class Start : uint8_t { Launch, Phase, Together };
  Kind kind = Kind::Call;
  Kernel kernel;       ///< What is called, or how a symbol is computed.
  int buffer = -1;     ///< The condition of a branch or loop.
  std::string symbol;  ///< What a symbol or loop defines.
  Interval range;      ///< Of a symbol.
  IndexExpr trips;
  bool fills_cache = false;  ///< A symbol that is a cache's new length.
  bool over_bands = false;   ///< A loop whose kernels each compute their next rows.
  Start start = Start::Launch;

  bool has_kernel() const { return kind == Kind::Call || kind == Kind::Symbol; }
  bool can_fail() const { return kind == Kind::Symbol || kernel.can_fail(); }
};

/// What a state is before a call and after it. The two buffers share their memory and their layout, or are the same.
struct StateBuffers : State {
  int before = -1, after = -1;
  std::string copied_because;  ///< Empty if it is updated in place.
};

struct Program {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  /// Buffers, in the model's order. An output that is `over` an input shares the caller's memory with it.
  std::vector<int> inputs, outputs;
  /// The inputs and outputs for which the caller passes one buffer.
  std::vector<std::pair<int, int>> shared;
  std::vector<Size> sizes;
  OutputLabels labels;
  PortQuantization quantization;
  PortStreams streams;
  std::vector<StateBuffers> states;
  std::vector<Kernel> reset;  ///< They fill the states that do not start as zero bytes.
  int64_t arena_bytes = 0, state_bytes = 0;
  bool ports_in_arena = false;  ///< The inputs and outputs have no memory but the arena's.

  /// Those that work on tensors, in call order.
  std::vector<const Kernel*> kernels() const;
  /// With those that compute symbols, and those of the reset.
  std::vector<Kernel*> all_kernels();
  /// Removes the steps whose kernels a pass has emptied.
  void drop_empty_steps();
  /// For each step, the step that opens the region around it, or -1.
  std::vector<int> regions() const;
  /// Points every load and store of one buffer to another.
  void redirect(int from, int to);
  int add_buffer(Buffer buffer);
  /// The first of the buffers that take over each other's memory.
  int owner(int buffer) const;
  /// Whether the buffer is a ring or a cache, so that writing to it replaces nothing that the call reads.
  bool only_gains_rows(int buffer) const;
  /// The weights that are read.
  std::set<int> weights() const;
  int64_t weight_bytes() const;
  /// Whether the buffer's memory is the arena's rather than the caller's.
  bool in_arena(int buffer) const;
};

/// The steps during which each buffer's contents matter; nothing for a buffer that is never touched.
std::vector<std::optional<Interval>> lifetimes(const Program& program);
/// As `lifetimes`, but a buffer that is over or behind another starts once that one has ended.
std::vector<std::optional<Interval>> tenancies(const Program& program);
/// The steps in which a buffer that is behind another needs only its margin.
std::vector<std::optional<Interval>> margin_spans(const Program& program);
/// For each step, the sum of the arena buffers and margins alive in it.
Ints arena_use(const Program& program);
/// The largest of those.
int64_t arena_lower_bound(const Program& program);
std::string print_program(const Program& program);

}  // namespace ingot
