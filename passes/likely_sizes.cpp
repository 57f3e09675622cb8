#include "passes/likely_sizes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ir/run_time_tiles.h"

namespace ingot {

bool is_mostly_greatest(const IndexExpr& extent) {
  Ranges midway;
  extent.for_each_atom([&](const Atom& atom) {
    const int64_t middle = std::midpoint(atom.range.lo, atom.range.hi);
    if (atom.kind == Atom::Kind::Variable) midway[atom.name] = {middle, middle};
  });
  return extent.range(midway).lo == extent.range().hi;
}

// Nothing says which sizes will come. Samples are spread evenly over the powers of two, and a small one weighs less:
// a batch of 1 to 16 is often 1, but a sequence of 1 to 512 seldom is.
std::array<Piece, 3> likely_pieces(Interval extents, int64_t tile, int64_t lanes) {
  constexpr int kSamples = 24;
  std::array<Piece, 3> pieces = {{{0, tile}, {0, lanes > 1 ? lanes : short_tile(tile)}, {0, lanes}}};
  const auto most = static_cast<double>(extents.hi);
  double sample = static_cast<double>(std::max<int64_t>(extents.lo, 1)), weights = 0;
  const double growth = std::pow(most / sample, 1.0 / (kSamples - 1));
  for (int k = 0; k < kSamples; ++k, sample *= growth) {
    const double extent = std::round(sample), weight = std::sqrt(extent * std::sqrt(extent));
    auto rest = static_cast<int64_t>(extent);
    for (Piece& piece : pieces) {
      const int64_t count = (&piece == &pieces.back() ? rest + lanes - 1 : rest) / piece.size;
      piece.count += weight * static_cast<double>(count) * most / extent;
      rest %= piece.size;
    }
    weights += weight;
  }
  for (Piece& piece : pieces) piece.count /= weights;
  return pieces;
}

}  // namespace ingot
