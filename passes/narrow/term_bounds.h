// How large a kernel's terms can be, from their types and from the weights.
#pragma once

#include "ir/program.h"

namespace ingot {

/// A float that may be infinite or NaN has infinite ones.
struct Bounds {
  double lo, hi;

  bool fits(DType integer) const;
  double magnitude() const { return std::max(-lo, hi); }
};

class TermBounds {
 public:
  /// `stored` is what is known of some buffers' elements. The kernel may gain terms meanwhile.
  TermBounds(const Kernel& kernel, const Program& program, const std::map<int, Bounds>* stored = nullptr)
      : kernel_(kernel), program_(program), stored_(stored) {}

  Bounds operator()(int term);

 private:
  std::optional<Bounds> exactly(const Term& term);
  std::optional<Bounds> of_load(const Term& load) const;
  std::optional<Bounds> of_map(const Term& map);

  const Kernel& kernel_;
  const Program& program_;
  const std::map<int, Bounds>* stored_;
  std::map<int, Bounds> known_;
};

}  // namespace ingot
