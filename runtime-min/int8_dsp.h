// The routines of int8.h for Arm's DSP extension, whose `smlad` adds two products of 16-bit numbers.
//
// Those that need every register save them themselves, as a compiler may have reserved some. Each is a function of its
// own, because compilers misjudge the length of repeated assembly.
#pragma once

#include "runtime-min/int8.h"

namespace ingot::rt {

/// multiply_dsp: as `multiply_plain`. It reads a patch up to its packed depth, and `panel` is room for that many words.
#if INGOT_DSP
// Sums for two pixels, from a panel of 16-bit inputs, or for one, from its bytes. Four channels go at a time.
//
// A stacked word of weights is used as it is for the second channel, which so gets 256 times its own sum plus the
// first's. That saves one of the two instructions that would widen it.
template <int kPixels, bool kStacked, int kBlock, int kSkipped, bool kLoops>
INGOT_KERNEL void sum_dsp(const void* x, const void* x_end, const int8_t* w, int32_t* sums, int pitch_bytes) {
  register const void* r0 __asm__("r0") = x;
  register const int8_t* r1 __asm__("r1") = w;
  register int32_t* r2 __asm__("r2") = sums;
  register int r3 __asm__("r3") = pitch_bytes;
  register const void* r12 __asm__("r12") = x_end;
  __asm__ volatile(R"(
    .macro ingot_product start, sum, x, w
      .if \start
        smuad \sum, \x, \w
      .else
        smlad \sum, \x, \w, \sum
      .endif
    .endm
    .macro ingot_pixels start, sum, other_sum, x, w
      ingot_product \start, \sum, \x, \w
      .if %c[pixels] == 2
        ingot_product \start, \other_sum, r3, \w
      .endif
    .endm
    .macro ingot_channels start, low, high, other_low, other_high, x, w
      .if %c[stacked]
        ingot_pixels \start, \high, \other_high, \x, \w
      .else
        sxtb16 lr, \w, ror #8
        ingot_pixels \start, \high, \other_high, \x, lr
      .endif
      sxtb16 \w, \w
      ingot_pixels \start, \low, \other_low, \x, \w
    .endm
    .macro ingot_step start
      .if %c[pixels] == 1
        ldr r3, [r0], #4
        ldm r1!, {r8-r11}
        sxtb16 r2, r3
        sxtb16 r3, r3, ror #8
        ingot_channels \start, r4, r5, r4, r5, r2, r8
        ingot_channels \start, r6, r7, r6, r7, r2, r9
        ingot_channels 0, r4, r5, r4, r5, r3, r10
        ingot_channels 0, r6, r7, r6, r7, r3, r11
      .elseif %c[stacked]
        ldrd r2, r3, [r0], #8
        ldrd r12, lr, [r1], #8
        ingot_channels \start, r4, r5, r8, r9, r2, r12
        ingot_channels \start, r6, r7, r10, r11, r2, lr
      .else
        ldrd r2, r3, [r0], #8
        ldr r12, [r1], #4
        ingot_channels \start, r4, r5, r8, r9, r2, r12
        ldr r12, [r1], #4
        ingot_channels \start, r6, r7, r10, r11, r2, r12
      .endif
    .endm
    .macro ingot_unstack high, low
      sub \high, \high, \low
      asr \high, \high, #8
    .endm

    push {r4-r11, lr}
    add lr, r2, r3
    push {r0, r2, r3, r12, lr}
1:  ingot_step 1
    .if %c[skipped]
      b 3f
    .endif
2:  .rept %c[skipped]
      ingot_step 0
    .endr
3:  .rept %c[block] - %c[skipped]
      ingot_step 0
    .endr
    .if %c[loops]
      ldr r2, [sp, #12]
      cmp r0, r2
      bne 2b
    .endif
    .if %c[stacked]
      ingot_unstack r5, r4
      ingot_unstack r7, r6
    .endif
    ldm sp, {r0, r2, r3, r12, lr}
    .if %c[pixels] == 2
      .if %c[stacked]
        ingot_unstack r9, r8
        ingot_unstack r11, r10
      .endif
      add r3, r3, r2
      stm r3, {r8-r11}
    .endif
    stm r2!, {r4-r7}
    str r2, [sp, #4]
    cmp r2, lr
    bne 1b
    add sp, sp, #20
    pop {r4-r11, lr}

    .purgem ingot_product
    .purgem ingot_pixels
    .purgem ingot_channels
    .purgem ingot_step
    .purgem ingot_unstack
  )"
                   : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3), "+r"(r12)
                   : [pixels] "n"(kPixels), [stacked] "n"(int{kStacked}), [block] "n"(kBlock), [skipped] "n"(kSkipped),
                     [loops] "n"(int{kLoops})
                   : "cc", "memory");
}

// After the first step, the others are done in blocks, the first of which is entered part of the way through.
template <int kPixels, bool kStacked, int kSteps>
INGOT_INLINE void sum_in_blocks(const void* x, const int8_t* w, int32_t* sums, int pitch) {
  constexpr int kMost = 8 * kPixels, kBlock = kSteps <= kMost ? kSteps - 1 : kMost;
  constexpr int kSkipped = kSteps <= kMost ? 0 : (kMost - (kSteps - 1) % kMost) % kMost;
  const int8_t* end = static_cast<const int8_t*>(x) + 4 * kPixels * kSteps;
  sum_dsp<kPixels, kStacked, kBlock, kSkipped, (kSteps - 1 > kBlock)>(x, end, w, sums, 4 * pitch);
}

// Each four bytes of two patches become four words: bytes 0 and 2 of each, and then bytes 1 and 3.
template <int kWords>
INGOT_KERNEL void widen_dsp(int32_t* panel, const int8_t* a, const int8_t* b) {
  INGOT_UNROLL_4 for (int k = 0; k < kWords; ++k) {
    __asm__ volatile(R"(
      ldr r12, [%[a]], #4
      ldr lr, [%[b]], #4
      sxtb16 r3, r12
      sxtb16 r4, lr
      sxtb16 r12, r12, ror #8
      sxtb16 lr, lr, ror #8
      stm %[panel]!, {r3, r4, r12, lr}
    )"
                     : [panel] "+r"(panel), [a] "+r"(a), [b] "+r"(b)
                     :
                     : "r3", "r4", "r12", "lr", "memory");
  }
}
#endif

template <Packing kPacking, int kPixels, int kChannels, int kDepth, int kStep>
INGOT_INLINE void multiply_dsp(int32_t* sums, const int8_t* patches, const int8_t* w, [[maybe_unused]] int32_t* panel) {
#if INGOT_DSP
  constexpr int kWords = packed_depth(kPacking, kDepth) / 4, kPitch = sums_pitch(kPacking, kChannels);
  constexpr bool kStacked = kPacking == Packing::Stacked;
  if constexpr (kPixels > 1) {
    INGOT_ROLLED for (Index p = 0; p + 1 < kPixels; p += 2) {
      widen_dsp<kWords>(panel, patches + p * kStep, patches + (p + 1) * kStep);
      sum_in_blocks<2, kStacked, 2 * kWords>(panel, w, sums + p * kPitch, kPitch);
    }
  }
  if constexpr (kPixels % 2 == 1)
    sum_in_blocks<1, kStacked, kWords>(patches + (kPixels - 1) * kStep, w, sums + (kPixels - 1) * kPitch, kPitch);
#else
  multiply_plain<kPacking, kPixels, kChannels, kDepth, kStep>(sums, patches, w);
#endif
}

/// depthwise_dsp: as `depthwise_plain`. Four channels go at a time, and two of their taps.
template <Packing kPacking, int kPixels, int kChannels, int kTaps, int kStep>
INGOT_KERNEL void depthwise_dsp(int32_t* sums, const int8_t* patches, const int16_t* w) {
  static_assert(kTaps > 1);
#if INGOT_DSP
  constexpr int kPitch = sums_pitch(kPacking, kChannels);
  register int32_t* r2 __asm__("r2") = sums;
  register const int8_t* r0 __asm__("r0") = patches;
  register const int16_t* r1 __asm__("r1") = w;
  register int32_t* r3 __asm__("r3") = sums + kPixels * kPitch;
  __asm__ volatile(R"(
    .macro ingot_product sum, x, w, rotation
      sxtb16 r12, \x, ror #\rotation
      .if .Lingot_tap == 0
        smuad \sum, r12, \w
      .else
        smlad \sum, r12, \w, \sum
      .endif
    .endm

    push {r4-r11, lr}
    sub sp, sp, #12
    strd r1, r3, [sp, #4]
1:  add r3, r2, #4 * %c[pitch]
    str r3, [sp]
2:  .set .Lingot_tap, 0
    .rept %c[taps] / 2
      .if .Lingot_tap == 0
        ldr r12, [r0], #4
      .else
        ldr r12, [r0, #.Lingot_tap * %c[pitch] - 4]
      .endif
      ldr lr, [r0, #(.Lingot_tap + 1) * %c[pitch] - 4]
      ldm r1!, {r8-r11}
      pkhbt r3, r12, lr, lsl #16
      pkhtb lr, lr, r12, asr #16
      ingot_product r4, r3, r8, 0
      ingot_product r5, r3, r9, 8
      ingot_product r6, lr, r10, 0
      ingot_product r7, lr, r11, 8
      .set .Lingot_tap, .Lingot_tap + 2
    .endr
    .if %c[taps] & 1
      ldr lr, [r0, #.Lingot_tap * %c[pitch] - 4]
      ldrd r8, r9, [r1], #8
      sxtb16 r12, lr
      sxtb16 lr, lr, ror #8
      smlabb r4, r12, r8, r4
      smlabt r5, lr, r8, r5
      smlatb r6, r12, r9, r6
      smlatt r7, lr, r9, r7
    .endif
    stm r2!, {r4-r7}
    ldr r3, [sp]
    cmp r2, r3
    bne 2b
    addw r0, r0, #%c[step] - %c[pitch]
    ldrd r1, r3, [sp, #4]
    cmp r2, r3
    bne 1b
    add sp, sp, #12
    pop {r4-r11, lr}

    .purgem ingot_product
  )"
                   : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3)
                   : [pitch] "n"(kPitch), [taps] "n"(kTaps), [step] "n"(kStep)
                   : "r12", "cc", "memory");
#else
  depthwise_plain<kPacking, kPixels, kChannels, kTaps, kStep>(sums, patches, w);
#endif
}

/// requantize_dsp: as `requantize_plain`. The shift leaves the bit that rounds in the carry flag.
template <Packing kPacking, int kPixels, int kChannels, bool kShared, int kStep, int kZero, int kLow, int kHigh,
          class T>
INGOT_KERNEL void requantize_dsp(T* y, const int32_t* sums, const int32_t* biases) {
#if INGOT_DSP
  constexpr int kLowest = is_signed_v<T> ? -128 : 0;
  const Table<kPacking, kChannels, kShared> table{biases};
  INGOT_ROLLED for (Index c = 0; c < kChannels; ++c) {
    const int32_t bias = biases[c], multiplier = *table.multipliers(c), shift = *table.shifts(c);
    INGOT_UNROLL for (Index p = 0; p < kPixels; ++p) {
      int32_t steps = add(sums[p * table.kPitch + c], bias);
      __asm__("smmlar %0, %0, %1, %0" : "+r"(steps) : "r"(multiplier));
      if constexpr (kLow < kZero) steps += steps >> 31;
      __asm__("asrs %0, %0, %1\n adc %0, %0, %2" : "+r"(steps) : "r"(shift), "r"(kZero) : "cc");
      steps = saturate<8, is_signed_v<T>>(steps);
      if constexpr (kLow > kLowest) steps = steps < kLow ? kLow : steps;
      if constexpr (kHigh < kLowest + 255) steps = steps > kHigh ? kHigh : steps;
      y[p * kStep + c] = static_cast<T>(steps);
    }
  }
#else
  requantize_plain<kPacking, kPixels, kChannels, kShared, kStep, kZero, kLow, kHigh>(y, sums, biases);
#endif
}

}  // namespace ingot::rt
