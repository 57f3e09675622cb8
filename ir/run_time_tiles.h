// How tiles cover an axis whose extent is known only at run time: whole ones, then short ones, then single elements.
#pragma once

#include <cmath>
#include <cstdint>

namespace ingot {

/// The rows of a short tile. One is enough where whole tiles have few.
inline int64_t short_tile(int64_t rows) { return rows < 4 ? 1 : std::lround(std::sqrt(rows)); }

}  // namespace ingot
