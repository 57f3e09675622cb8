// Two axes can become one if every index sees only their row-major position.
#pragma once

#include "ir/kernel.h"

namespace ingot {

struct JoinedAxes {
  JoinedAxes(const Axis& outer, const Axis& inner)
      : whole{inner.name, outer.extent * inner.extent},
        join{{outer.name, 0}, {inner.name, whole.variable()}},
        part{{inner.name, outer.variable() * inner.extent + inner.variable()}} {}

  /// The access by the one axis, if it has no need of the two.
  std::optional<Access> merged(const Access& access) const {
    const Access joined = access.substitute(join);
    return joined.substitute(part) == access ? std::optional(joined) : std::nullopt;
  }

  Axis whole;
  Bindings join, part;
};

}  // namespace ingot
