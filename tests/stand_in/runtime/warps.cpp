// What the lanes of a warp do together. The last lane to arrive does the work of all.
#include <cstring>

#include "internal.h"

namespace stand_in {
namespace {

constexpr unsigned kSide = 16;

/// Calls `visit` with each lane in the mask and its slot.
template <class Slot, class Visit>
void for_each_lane(unsigned mask, void* const* slots, Visit visit) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (mask >> lane & 1) visit(lane, *static_cast<Slot*>(slots[lane]));
  }
}

unsigned element_of(unsigned lane, unsigned k) { return k * kLanes + (lane * 13 + k * 7 + 5) % kLanes; }

struct Product {
  float* sums;
  const float *a, *b;
  unsigned depth;
};

void multiply(unsigned mask, void* const* slots) {
  const unsigned depth = static_cast<Product*>(slots[0])->depth;
  float a[kSide * kSide], b[kSide * kSide], products[kSide * kSide] = {};
  for_each_lane<Product>(mask, slots, [&](unsigned lane, const Product& own) {
    for (unsigned k = 0; k < kSide * depth / kLanes; ++k) {
      a[element_of(lane, k)] = own.a[k];
      b[element_of(lane, k)] = own.b[k];
    }
  });
  for (unsigned row = 0; row < kSide; ++row) {
    for (unsigned k = 0; k < depth; ++k) {
      for (unsigned column = 0; column < kSide; ++column)
        products[row * kSide + column] += a[row * depth + k] * b[k * kSide + column];
    }
  }
  for_each_lane<Product>(mask, slots, [&](unsigned lane, const Product& own) {
    for (unsigned k = 0; k < kSide * kSide / kLanes; ++k) own.sums[k] += products[element_of(lane, k)];
  });
}

}  // namespace

void meet_warp(unsigned mask) {
  meet_warp(mask, nullptr, [](unsigned, void* const*) {});
}

unsigned ballot(unsigned mask, bool vote) {
  unsigned result = vote;
  meet_warp(mask, &result, [](unsigned lanes, void* const* slots) {
    unsigned all = 0;
    for_each_lane<unsigned>(lanes, slots, [&](unsigned lane, unsigned own) { all |= own << lane; });
    for_each_lane<unsigned>(lanes, slots, [&](unsigned, unsigned& own) { own = all; });
  });
  return result;
}

uint64_t shuffle(unsigned mask, uint64_t bits, unsigned source) {
  struct Exchange {
    uint64_t given, received;
    unsigned source;
  } exchange = {bits, 0, source};
  meet_warp(mask, &exchange, [](unsigned lanes, void* const* slots) {
    for_each_lane<Exchange>(lanes, slots, [&](unsigned, Exchange& own) {
      if (lanes >> own.source & 1) {
        own.received = static_cast<Exchange*>(slots[own.source])->given;
      } else {
        memset(&own.received, poison(), sizeof own.received);
      }
    });
  });
  return exchange.received;
}

unsigned element_held(unsigned k) { return element_of(lane(), k); }

void meet_at_matrix(const void* start, size_t stride_bytes) {
  if (reinterpret_cast<uintptr_t>(start) % 32 != 0 || stride_bytes % 16 != 0)
    fault("a misaligned matrix: it must start at a multiple of 32 bytes, and its stride be one of 16");
  std::pair place{start, stride_bytes};
  meet_warp(kAllLanes, &place, [](unsigned lanes, void* const* slots) {
    if (lanes != kAllLanes) fault("a matrix needs a whole warp");
    for_each_lane<decltype(place)>(lanes, slots, [&](unsigned lane, const auto& own) {
      if (own != *static_cast<decltype(&own)>(slots[0])) fault("lanes 0 and %u name different matrices", lane);
    });
  });
}

void multiply_matrices(float* sums, const float* a, const float* b, unsigned depth) {
  Product product{sums, a, b, depth};
  meet_warp(kAllLanes, &product, multiply);
}

}  // namespace stand_in
