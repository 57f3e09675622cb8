// Layers of 8-bit weights on a microcontroller, a tile of pixels by channels at a time: gather the tile's inputs into a
// strip, sum their products with the weights, and requantize the sums. These are the plain routines. They take every
// packing, so that source for one processor is right on any other.
#pragma once

#include "runtime-min/casts.h"
#include "runtime-min/memory.h"

namespace ingot::rt {

/// Packing: how a layer's constants are stored.
// `Plain` weights are unsigned, which the smallest cores load more cheaply. `Stacked` is `Dsp` with each two channels'
// weights as one 16-bit number: 256 times the second plus the first.
enum class Packing : uint8_t { Plain, Dsp, Stacked, Helium };

/// channel_group: how many channels are requantized together.
constexpr Index channel_group(Packing packing) { return packing == Packing::Helium ? 8 : 4; }

/// sums_pitch: the room that one pixel's channels take.
constexpr Index sums_pitch(Packing packing, Index channels) {
  return (channels + channel_group(packing) - 1) / channel_group(packing) * channel_group(packing);
}

/// packed_depth: the length of a sum, with the zero weights that fill its last step.
constexpr Index packed_depth(Packing packing, Index depth) {
  const Index step = packing == Packing::Plain ? 1 : packing == Packing::Helium ? 16 : 4;
  return (depth + step - 1) / step * step;
}

/// weight_place: where the weight for term `k` of a sum is, among those of four channels.
constexpr Index weight_place(Packing packing, Index k, Index channel) {
  if (packing == Packing::Plain) return 4 * k + channel;
  if (packing == Packing::Helium) return 4 * (k & ~15) + 16 * channel + (k & 15);
  return 4 * (k & ~3) + 8 * (k & 1) + 2 * (channel & 2) + (k & 2) + (channel & 1);
}

/// tap_place: where a depthwise weight is, among the 16-bit ones of a group of channels.
constexpr Index tap_place(Packing packing, Index taps, Index tap, Index channel) {
  const bool paired = packing == Packing::Dsp && (tap | 1) < taps;
  return paired ? 4 * (tap & ~1) + 2 * channel + (tap & 1) : channel_group(packing) * tap + channel;
}

/// Table: a tile's biases, and then its multipliers and shifts: one for each channel, or one group for all.
template <Packing kPacking, int kChannels, bool kShared>
struct Table {
  static constexpr Index kPitch = sums_pitch(kPacking, kChannels), kScales = kShared ? channel_group(kPacking) : kPitch;
  const int32_t* biases;

  /// For `Dsp` they are doubled, and so have wrapped.
  INGOT_INLINE const int32_t* multipliers(Index channel) const { return biases + kPitch + (kShared ? 0 : channel); }
  /// For `Helium` they are negative.
  INGOT_INLINE const int8_t* shifts(Index channel) const {
    return weights<int8_t>(biases + kPitch + kScales) + (kShared ? 0 : channel);
  }
};

/// copy_run: a few bytes, in the widest pieces that this processor moves. Unsigned bytes lose 128.
template <int kBytes, bool kAligned, class T>
INGOT_INLINE void copy_run(int8_t* to, const T* from) {
  constexpr uint32_t kFlip = is_signed_v<T> ? 0 : 0x80808080U;
  constexpr bool kInWords = (INGOT_UNALIGNED || kAligned) && kBytes >= 4;
  if constexpr (kBytes > 64) {
    for (int k = 0; k + 64 <= kBytes; k += 64) copy_run<64, kAligned>(to + k, from + k);
    copy_run<kBytes % 64, kAligned>(to + kBytes / 64 * 64, from + kBytes / 64 * 64);
#if INGOT_HELIUM
  } else if constexpr (kBytes >= 8) {
    constexpr int kPiece = kBytes >= 16 ? 16 : 8;
    __asm__ volatile(R"(
      .set .Lingot_byte, 0
      .rept %c[bytes] / %c[piece]
        vldrb.u%c[lane] q0, [%[from], #.Lingot_byte]
        .if %c[flip]
          vmov.i8 q1, #128
          veor q0, q0, q1
        .endif
        vstrb.%c[lane] q0, [%[to], #.Lingot_byte]
        .set .Lingot_byte, .Lingot_byte + %c[piece]
      .endr
    )"
                     :
                     : [to] "l"(to), [from] "l"(from), [bytes] "n"(kBytes), [piece] "n"(kPiece),
                       [lane] "n"(128 / kPiece), [flip] "n"(kFlip & 128)
                     : "q0", "q1", "memory");
    copy_run<kBytes % kPiece, kAligned>(to + kBytes / kPiece * kPiece, from + kBytes / kPiece * kPiece);
#endif
  } else if constexpr (kInWords && kAligned && kFlip == 0) {
    copy_memory(INGOT_ALIGNED(to), INGOT_ALIGNED(from), kBytes);
  } else if constexpr (kInWords || (INGOT_UNALIGNED && kBytes >= 2)) {
    using Piece = conditional_t<kInWords, uint32_t, uint16_t>;
    const auto piece = static_cast<Piece>(read<Piece>(kAligned ? INGOT_ALIGNED(from) : from) ^ kFlip);
    copy_memory(kAligned ? INGOT_ALIGNED(to) : to, &piece, sizeof piece);
    copy_run<kBytes - int{sizeof piece}, kAligned>(to + sizeof piece, from + sizeof piece);
  } else {
    for (int k = 0; k < kBytes; ++k) to[k] = static_cast<int8_t>(from[k] - (kFlip == 0 ? 0 : 128));
  }
}

/// fill_run: as `copy_run`, with one value.
template <int kBytes, int kFill>
INGOT_INLINE void fill_run(int8_t* to) {
  if constexpr (kBytes > 64) {
    for (int k = 0; k + 64 <= kBytes; k += 64) fill_run<64, kFill>(to + k);
    fill_run<kBytes % 64, kFill>(to + kBytes / 64 * 64);
#if INGOT_HELIUM
  } else if constexpr (kBytes >= 16) {
    __asm__ volatile(R"(
      vmov.i8 q0, #%c[fill]
      .irp byte, 0, 16, 32, 48
        .if \byte + 16 <= %c[bytes]
          vstrb.8 q0, [%[to], #\byte]
        .endif
      .endr
    )"
                     :
                     : [to] "r"(to), [bytes] "n"(kBytes), [fill] "n"(kFill & 0xFF)
                     : "q0", "memory");
    fill_run<kBytes % 16, kFill>(to + kBytes / 16 * 16);
#endif
  } else if constexpr (kBytes >= 4 && INGOT_UNALIGNED) {
    const uint32_t word = (kFill & 0xFF) * 0x01010101U;
    copy_memory(to, &word, 4);
    fill_run<kBytes - 4, kFill>(to + 4);
  } else {
    for (int k = 0; k < kBytes; ++k) to[k] = kFill;
  }
}

/// pad_strip: one row of a strip's columns, from `first` up to `end`, where there is no input.
template <int kRun, int kPitch, int kFill>
INGOT_INLINE void pad_strip(int8_t* strip, Index first, Index end) {
  INGOT_ROLLED for (Index column = first; column < end; ++column) fill_run<kRun, kFill>(strip + column * kPitch);
}

/// gather_strip: one row of a strip's columns, from `first` up to `end`. Column c is `x[offset + c * kStep]` onwards.
template <int kRun, int kPitch, int kStep, bool kAligned, class T>
INGOT_INLINE void gather_strip(int8_t* strip, Index first, Index end, const T* x, Index offset) {
  const auto copy = [=](Index column) {
    copy_run<kRun, kAligned>(strip + column * kPitch, x + (offset + column * kStep));
  };
  if constexpr (kRun < 8) {
    INGOT_UNROLL_4 for (Index column = first; column < end; ++column) copy(column);
  } else {
    INGOT_ROLLED for (Index column = first; column < end; ++column) copy(column);
  }
}

/// gather_halves: as `gather_strip`, of 16-bit inputs. Their low bytes, less 128, make one strip, and their high bytes
// another that is `kApart` further on.
template <int kRun, int kPitch, int kStep, int kApart>
INGOT_INLINE void gather_halves(int8_t* strip, Index first, Index end, const int16_t* x, Index offset) {
  constexpr int kLanes = is_native<4> && kRun % 4 == 0 ? 4 : 1;
  INGOT_ROLLED for (Index column = first; column < end; ++column) {
    INGOT_UNROLL_4 for (Index k = 0; k < kRun; k += kLanes) {
      const int16_t* from = x + (offset + column * kStep + k);
      int8_t* to = strip + column * kPitch + k;
      if constexpr (kLanes == 1) {
        const int16_t both = *from;
        to[0] = static_cast<int8_t>(both - 128);
        to[kApart] = static_cast<int8_t>(both >> 8);
      } else {
        const Ints<kLanes> both = load_ints<kLanes>(from, kLanes);
        store_ints(to, both - 128, kLanes);
        store_ints(to + kApart, both >> 8, kLanes);
      }
    }
  }
}

/// multiply_plain: the sums of each pixel's patch times each channel's weights. Patches are `kStep` bytes apart.
// With few registers, a compiler that regroups the sums has to spill the products.
#if defined(__GNUC__)
#define INGOT_KEEP_ORDER(sum) __asm__("" : "+r"(sum))
#else
#define INGOT_KEEP_ORDER(sum)
#endif

template <Packing kPacking>
INGOT_INLINE int32_t weight_at(const int8_t* w, Index k, Index channel) {
  const int8_t* weight = w + weight_place(kPacking, k, channel);
  if (kPacking == Packing::Plain) return static_cast<uint8_t>(*weight);
  return *weight + (kPacking == Packing::Stacked && channel % 2 == 1 && weight[-1] < 0 ? 1 : 0);
}

template <Packing kPacking, Index kTerms, int kStep, size_t kPixels>
INGOT_INLINE void add_products(uint32_t (&totals)[kPixels][4], const int8_t* x, const int8_t* w) {
  INGOT_UNROLL for (Index k = 0; k != kTerms; ++k) {
    INGOT_UNROLL for (Index c = 0; c < 4; ++c) {
      const int32_t weight = weight_at<kPacking>(w, k, c);
      INGOT_UNROLL for (Index p = 0; p < Index{kPixels}; ++p) {
        totals[p][c] += wrapping(weight * x[p * kStep + k]);
        INGOT_KEEP_ORDER(totals[p][c]);
      }
    }
  }
}

template <Packing kPacking, int kPixels, int kDepth, int kStep, int kPitch>
INGOT_INLINE void multiply_four(int32_t* sums, const int8_t* x, const int8_t* w) {
  constexpr Index kBlock = kPacking == Packing::Helium ? 16 : 4, kWhole = kDepth / kBlock * kBlock;
  uint32_t totals[static_cast<size_t>(kPixels)][4] = {};
  INGOT_ROLLED for (const int8_t* end = x + kWhole; x != end; x += kBlock, w += 4 * kBlock)
      add_products<kPacking, kBlock, kStep>(totals, x, w);
  add_products<kPacking, kDepth - kWhole, kStep>(totals, x, w);
  INGOT_UNROLL for (Index p = 0; p < kPixels; ++p) {
    INGOT_UNROLL for (Index c = 0; c < 4; ++c) sums[p * kPitch + c] = static_cast<int32_t>(totals[p][c]);
  }
}

template <Packing kPacking, int kPixels, int kChannels, int kDepth, int kStep>
INGOT_KERNEL void multiply_plain(int32_t* sums, const int8_t* patches, const int8_t* w) {
  // Two pixels share their weights, where there are registers for their sums.
  constexpr int kPitch = sums_pitch(kPacking, kChannels), kPaired = INGOT_THUMB_1 ? 0 : kPixels / 2 * 2;
  for (Index c = 0; c < kChannels; c += 4, w += 4 * packed_depth(kPacking, kDepth)) {
    INGOT_ROLLED for (Index p = 0; p < kPaired; p += 2)
        multiply_four<kPacking, 2, kDepth, kStep, kPitch>(sums + p * kPitch + c, patches + p * kStep, w);
    INGOT_ROLLED for (Index p = kPaired; p < kPixels; ++p)
        multiply_four<kPacking, 1, kDepth, kStep, kPitch>(sums + p * kPitch + c, patches + p * kStep, w);
  }
}

/// add_patch_sums: completes sums whose weights were all stored `offset` too low.
template <int kPixels, int kChannels, int kPitch, int kDepth, int kStep>
INGOT_KERNEL void add_patch_sums(int32_t* sums, const int8_t* patches, int32_t offset) {
  constexpr int kVectors = INGOT_HELIUM && is_native<4> ? kDepth / 4 * 4 : 0;
  for (Index p = 0; p < kPixels; ++p) {
    const int8_t* x = patches + p * kStep;
    int32_t total = 0, *row = sums + p * kPitch;
    INGOT_UNROLL_4 for (Index k = kVectors; k < kDepth; ++k) total += x[k];
    if constexpr (kVectors == 0) {
      INGOT_UNROLL_4 for (Index c = 0; c < kChannels; ++c) row[c] = add(row[c], mul(total, offset));
    } else {
      Ints<4> parts{};
      for (Index k = 0; k < kVectors; k += 4) parts = parts + load_ints<4>(x + k, 4);
      const auto missing = splat<Ints<4>>(mul(total + parts[0] + parts[1] + parts[2] + parts[3], offset));
      for (Index c = 0; c < kChannels; c += 4) store_ints(row + c, add(load_ints<4>(row + c, 4), missing), 4);
    }
  }
}

/// depthwise_plain: as `multiply_plain`, where each of a patch's taps has one input for each channel.
template <Packing kPacking, int kPixels, int kChannels, int kTaps, int kStep>
INGOT_KERNEL void depthwise_plain(int32_t* sums, const int8_t* patches, const int16_t* w) {
  constexpr Index kPitch = sums_pitch(kPacking, kChannels), kGroup = channel_group(kPacking);
  for (Index c = 0; c < kChannels; ++c) {
    const int16_t* group = w + (c & -kGroup) * kTaps;
    INGOT_ROLLED for (Index p = 0; p < kPixels; ++p) {
      int32_t total = 0;
      INGOT_UNROLL for (Index tap = 0; tap < kTaps; ++tap) total +=
          patches[p * kStep + tap * kPitch + c] * group[tap_place(kPacking, kTaps, tap, c & (kGroup - 1))];
      sums[p * kPitch + c] = total;
    }
  }
}

/// requantize_plain: `round_shift(mul_high(sum + bias, multiplier), shift) + kZero`, kept from `kLow` to `kHigh`.
// Multipliers are from 2^30 up, and shifts from 1 up. Pixels are stored `kStep` apart.
template <Packing kPacking, int kPixels, int kChannels, bool kShared, int kStep, int kZero, int kLow, int kHigh,
          class T>
INGOT_KERNEL void requantize_plain(T* y, const int32_t* sums, const int32_t* biases) {
  const Table<kPacking, kChannels, kShared> table{biases};
  for (Index c = 0; c < kChannels; ++c) {
    const uint32_t stored = wrapping(*table.multipliers(c));
    const auto multiplier = static_cast<int32_t>((kPacking == Packing::Dsp ? stored >> 1 : stored) & 0x7FFFFFFF);
    const int32_t bias = biases[c], shift = kPacking == Packing::Helium ? -*table.shifts(c) : *table.shifts(c);
    INGOT_ROLLED for (Index p = 0; p < kPixels; ++p) {
      const int32_t scaled = mul_high(add(sums[p * table.kPitch + c], bias), multiplier);
      // Where negative results are cut off, it does not matter which way their ties go.
      const int32_t halves = (kLow < kZero ? scaled + (scaled >> 31) : scaled) >> (shift - 1);
      const int32_t steps = halves - (halves >> 1) + kZero;
      y[p * kStep + c] = static_cast<T>(steps < kLow ? kLow : steps > kHigh ? kHigh : steps);
    }
  }
}

}  // namespace ingot::rt
