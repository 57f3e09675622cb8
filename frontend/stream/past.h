// What signals hold before the first step: the network's response to endless silence, and to its own padding.
#pragma once

#include "frontend/stream/timeline.h"
#include "frontend/stream/window.h"

namespace ingot::frontend {

class Pasts : private WindowBuilder {
 public:
  /// Nodes are made in `scratch`, and computed at once.
  Pasts(const Timeline& timeline, Region& scratch) : WindowBuilder(scratch), timeline_(timeline) {}

  /// The signal's history at step 0, in the smallest shape that broadcasts to it. Zero if it is not known.
  Tensor history_of(const Signal& signal);

 private:
  /// The positions up to step 0. Their first `period` repeat backwards for ever.
  struct Past {
    Window window;
    int64_t period = 1;
  };

  const Past& past_of(const Signal& signal);
  Past compute(const Signal& signal);
  Tensor silence(const Signal& input) const;

  Window streamed_window(const Signal& signal, Interval span) override;
  Value timeless(Value value) override { return b_.constant(*timeline_.constants().value_of(value)); }
  Value step_count() override { return b_.scalar(DType::I64, 0); }
  IndexExpr step_up_to(int64_t /*most*/) override { return 0; }

  const Timeline& timeline_;
  std::unordered_map<const Signal*, Past> pasts_;
};

/// One element, if all are alike.
Tensor compacted(const Tensor& x);

}  // namespace ingot::frontend
