// Builds a few positions of a signal from a few of its operands, for a step or for the time before the first.
#pragma once

#include "frontend/stream/signal.h"
#include "ir/builder.h"

namespace ingot::frontend {

/// Consecutive positions of a signal, as step 0 numbers them.
struct Window {
  Value value = nullptr;
  int64_t first = 0;
};

/// For each of `count` positions of every block, the one of x that `at` gives.
Value pick_positions(Builder& b, Value x, const Track& track, int64_t count,
                     const std::function<IndexExpr(const IndexExpr&)>& at);
Value cut(Builder& b, const Window& window, const Track& track, int64_t first, int64_t count);
Value join_positions(Builder& b, Value older, Value newer, const Track& track);

class WindowBuilder {
 public:
  explicit WindowBuilder(Region& region) : b_(region) {}
  virtual ~WindowBuilder() = default;

 protected:
  /// Any signal that needs no state of its own.
  Value build(const Signal& signal, int64_t first, int64_t count);
  /// What these positions read of an operand that is read element for element.
  Value aligned(const Read& read, int64_t first, int64_t count);
  /// The position in the endless signal, or one that is as good once it is past `settles`.
  IndexExpr position_at(const Track& track, int64_t first, int64_t settles);

  /// At least these positions of a signal that is not built when it is read.
  virtual Window streamed_window(const Signal& signal, Interval span) = 0;
  virtual Value timeless(Value value) = 0;
  /// The number of the step, as an i64.
  virtual Value step_count() = 0;
  /// The number of the step, or `most` if that is less.
  virtual IndexExpr step_up_to(int64_t most) = 0;

  Builder b_;

 private:
  Window window_of(const Signal& signal, Interval span);
  IndexExpr step_until(const Track& track, int64_t first, int64_t settles);
  Value build_plain(const Signal& signal, int64_t first, int64_t count);
  Value build_mask(const Signal& signal, int64_t first, int64_t count);
  Value build_ramp(const Signal& signal, int64_t first, int64_t count);

  std::map<std::tuple<const Signal*, int64_t, int64_t>, Value> built_;
};

}  // namespace ingot::frontend
