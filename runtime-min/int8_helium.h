// The routines of int8.h for Helium. Its cores run a load beside a multiplication, so the two take turns.
#pragma once

#include "runtime-min/int8.h"

namespace ingot::rt {

/// INGOT_FLAGS: with the register that masks lanes. Clang has no name for that, and keeps nothing in it across a call.
#if defined(__clang__)
#define INGOT_FLAGS "cc"
#else
#define INGOT_FLAGS "cc", "p0"
#endif

/// multiply_helium: as `multiply_plain`.
#if INGOT_HELIUM
// Sums for `count` times one or two pixels, four channels at a time. `vmladava` adds 16 products to an even register,
// and all eight are used. So this saves them itself, as a compiler may have reserved some.
template <int kPixels, int kChannels, int kDepth, int kStep>
INGOT_KERNEL void sum_helium(int32_t* sums, const int8_t* patches, const int8_t* w, int count) {
  constexpr int kSteps = (kDepth + 15) / 16, kBlock = 8, kBlocks = kSteps > 2 * kBlock ? (kSteps - 2) / kBlock : 0;
  register int32_t* r0 __asm__("r0") = sums;
  register const int8_t* r1 __asm__("r1") = patches;
  register const int8_t* r2 __asm__("r2") = w;
  register int r3 __asm__("r3") = count;
  __asm__ volatile(R"(
    .macro ingot_patch last, vector, x
      .if \last && %c[tail]
        vpst
        vldrbt.u8 \vector, [\x]
      .else
        vldrb.u8 \vector, [\x], #16
      .endif
    .endm
    .macro ingot_second instruction:vararg
      .if %c[pixels] == 2
        \instruction
      .endif
    .endm
    .macro ingot_step product, last
      .if %c[steps] > 1
        ingot_patch \last, q0, r1
      .endif
      vldrb.u8 q2, [r3], #16
      \product r0, q0, q2
      .if %c[steps] > 1
        ingot_second ingot_patch \last, q1, r5
      .endif
      ingot_second \product r8, q1, q2
      vldrb.u8 q3, [r3], #16
      \product r2, q0, q3
      vldrb.u8 q2, [r3], #16
      ingot_second \product r10, q1, q3
      \product r4, q0, q2
      vldrb.u8 q3, [r3], #16
      ingot_second \product r12, q1, q2
      \product r6, q0, q3
      ingot_second \product lr, q1, q3
    .endm

    push {r4-r11, lr}
    push {r0-r4}
    mov r7, r0
    .if %c[tail]
      movs r0, #%c[tail]
      vctp.8 r0
    .endif
1:  movw r0, #%c[step]
    add r5, r1, r0
    strd r1, r5, [sp]
    ldr r3, [sp, #8]
    mov r11, #%c[groups]
    .if %c[steps] == 1
      ingot_patch 1, q0, r1
      ingot_second ingot_patch 1, q1, r5
2:    ingot_step vmladav.s8, 1
    .else
2:    ingot_step vmladav.s8, 0
      .if %c[blocks]
        movw r9, #%c[blocks]
3:      .rept %c[block]
          ingot_step vmladava.s8, 0
        .endr
        subs r9, r9, #1
        bne 3b
      .endif
      .rept %c[steps] - 2 - %c[blocks] * %c[block]
        ingot_step vmladava.s8, 0
      .endr
      ingot_step vmladava.s8, 1
      ldrd r1, r5, [sp]
    .endif
    .if %c[pixels] == 2
      strd r8, r10, [r7, #%c[pitch]]
      strd r12, lr, [r7, #%c[pitch] + 8]
    .endif
    stm r7!, {r0, r2, r4, r6}
    subs r11, r11, #1
    bne 2b
    .if %c[pixels] == 2
      addw r7, r7, #2 * %c[pitch] - 16 * %c[groups]
      ldm sp, {r0, r1, r2, r3}
      rsb r1, r0, r1, lsl #1
      subs r3, r3, #1
      str r3, [sp, #12]
      bne 1b
    .endif
    add sp, sp, #20
    pop {r4-r11, lr}

    .purgem ingot_patch
    .purgem ingot_second
    .purgem ingot_step
  )"
                   : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3)
                   : [pixels] "n"(kPixels), [groups] "n"((kChannels + 3) / 4), [steps] "n"(kSteps),
                     [tail] "n"(kDepth % 16), [block] "n"(kBlock), [blocks] "n"(kBlocks), [step] "n"(kStep),
                     [pitch] "n"(int{4 * sums_pitch(Packing::Helium, kChannels)})
                   : "r12", "q0", "q1", "q2", "q3", INGOT_FLAGS, "memory");
}
#endif

template <Packing kPacking, int kPixels, int kChannels, int kDepth, int kStep>
INGOT_INLINE void multiply_helium(int32_t* sums, const int8_t* patches, const int8_t* w) {
#if INGOT_HELIUM
  constexpr int kLast = kPixels - 1, kPitch = sums_pitch(kPacking, kChannels);
  if constexpr (kPixels > 1) sum_helium<2, kChannels, kDepth, kStep>(sums, patches, w, kPixels / 2);
  if constexpr (kPixels % 2 == 1)
    sum_helium<1, kChannels, kDepth, 0>(sums + kLast * kPitch, patches + kLast * kStep, w, 1);
#else
  multiply_plain<kPacking, kPixels, kChannels, kDepth, kStep>(sums, patches, w);
#endif
}

/// depthwise_helium: as `depthwise_plain`. Products of eight channels are 16 bits wide, and `kTogether` of them, 1 or
// 2, can be added at that width. Even and odd channels are then summed apart.
template <Packing kPacking, int kPixels, int kChannels, int kTaps, int kStep, int kTogether>
INGOT_KERNEL void depthwise_helium(int32_t* sums, const int8_t* patches, const int16_t* w) {
#if INGOT_HELIUM
  constexpr int kPitch = sums_pitch(kPacking, kChannels);
  INGOT_ROLLED for (int c = 0; c < kChannels; c += 8) {
    int32_t* to = sums + c;
    const int8_t* x = patches + c;
    const int16_t* taps = w + c * kTaps;
    // The first three weights stay in registers. Doubling 2^15 and keeping the high half is a shift by 16.
    __asm__ volatile(R"(
      .macro ingot_product to
        vldrb.s16 \to, [%[x]], #%c[pitch]
        .if .Lingot_tap == 0
          vmul.i16 \to, \to, q5
        .elseif .Lingot_tap == 1
          vmul.i16 \to, \to, q6
        .elseif .Lingot_tap == 2
          vmul.i16 \to, \to, q7
        .else
          vldrh.u16 q4, [%[w]], #16
          vmul.i16 \to, \to, q4
        .endif
        .set .Lingot_tap, .Lingot_tap + 1
      .endm

      vldrh.u16 q5, [%[w]], #16
      vldrh.u16 q6, [%[w]], #16
      .if %c[taps] > 2
        vldrh.u16 q7, [%[w]], #16
      .endif
      dls lr, %[pixels]
1:    .set .Lingot_tap, 0
      .rept (%c[taps] + %c[together] - 1) / %c[together]
        ingot_product q2
        .if %c[together] == 2 && .Lingot_tap < %c[taps]
          ingot_product q3
          vadd.i16 q2, q2, q3
        .endif
        .if .Lingot_tap <= %c[together]
          vmovlb.s16 q0, q2
          vmovlt.s16 q1, q2
        .else
          vmovlb.s16 q3, q2
          vqdmlah.s32 q1, q2, %[half]
          vadd.i32 q0, q0, q3
        .endif
      .endr
      vst20.32 {q0, q1}, [%[to]]
      subw %[x], %[x], #%c[taps] * %c[pitch] - %c[step]
      vst21.32 {q0, q1}, [%[to]]
      addw %[to], %[to], #4 * %c[pitch]
      .if %c[taps] > 3
        subw %[w], %[w], #16 * (%c[taps] - 3)
      .endif
      le lr, 1b

      .purgem ingot_product
    )"
                     : [to] "+&r"(to), [x] "+&l"(x), [w] "+&r"(taps)
                     : [pixels] "r"(kPixels), [half] "r"(1 << 15), [pitch] "n"(kPitch), [taps] "n"(kTaps),
                       [step] "n"(kStep), [together] "n"(kTogether)
                     : "lr", "q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7", "memory");
  }
#else
  depthwise_plain<kPacking, kPixels, kChannels, kTaps, kStep>(sums, patches, w);
#endif
}

/// requantize_helium: as `requantize_plain`. Eight channels go at a time, the even ones apart from the odd, and
// narrowing puts them back in order.
template <Packing kPacking, int kPixels, int kChannels, bool kShared, int kStep, int kZero, int kLow, int kHigh,
          class T>
INGOT_KERNEL void requantize_helium(T* y, const int32_t* sums, const int32_t* biases) {
#if INGOT_HELIUM
  constexpr int kLowest = is_signed_v<T> ? -128 : 0;
  const Table<kPacking, kChannels, kShared> table{biases};
  INGOT_ROLLED for (int c = 0; c < kChannels; c += 8) {
    T* to = y + c;
    const int32_t* from = sums + c;
    // Adding the high half of twice a number takes 1 from a negative one, so that its ties round away from zero.
    __asm__ volatile(
        R"(
      vld20.32 {q2, q3}, [%[biases]]
      vld21.32 {q2, q3}, [%[biases]]
      vldrb.s16 q6, [%[shifts]]
      vld20.32 {q4, q5}, [%[multipliers]]
      vrev32.16 q7, q6
      vld21.32 {q4, q5}, [%[multipliers]]
      .if %c[ragged]
        vctp.16 %[left]
      .endif
      mov lr, #%c[pixels]
1:    vld20.32 {q0, q1}, [%[from]]
      vld21.32 {q0, q1}, [%[from]]
      vadd.i32 q0, q0, q2
      vqrdmulh.s32 q0, q0, q4
      vadd.i32 q1, q1, q3
      vqrdmulh.s32 q1, q1, q5
      addw %[from], %[from], #%c[pitch]
      .if %c[low] < %c[zero]
        mov r12, #1
        vqdmlah.s32 q0, q0, r12
        vqdmlah.s32 q1, q1, r12
      .endif
      vrshl.s32 q0, q0, q6
      vrshl.s32 q1, q1, q7
      vqmovnb.s32 q0, q0
      vqmovnt.s32 q0, q1
      .if %c[zero]
        vqadd.s16 q0, q0, %[zeros]
      .endif
      .if %c[low] > %c[lowest]
        movw r12, #%c[low] & 0xFFFF
        vdup.16 q1, r12
        vmax.s16 q0, q0, q1
      .endif
      .if %c[high] < %c[lowest] + 255
        movw r12, #%c[high] & 0xFFFF
        vdup.16 q1, r12
        vmin.s16 q0, q0, q1
      .endif
      .if %c[lowest]
        vqmovnb.s16 q0, q0
      .else
        vqmovunb.s16 q0, q0
      .endif
      .if %c[ragged]
        vpst
        vstrbt.16 q0, [%[to]]
        add %[to], %[to], %[apart]
      .elseif %c[step] < 128
        vstrb.16 q0, [%[to]], #%c[step]
      .else
        vstrb.16 q0, [%[to]]
        add %[to], %[to], %[apart]
      .endif
      .if %c[pixels] > 1
        le lr, 1b
      .endif
    )"
        : [to] "+&l"(to), [from] "+&r"(from)
        : [biases] "r"(biases + c), [multipliers] "r"(table.multipliers(c)), [shifts] "l"(table.shifts(c)),
          [left] "r"(kChannels % 8 == 0 ? kZero : kChannels - c), [zeros] "r"(kZero), [apart] "r"(kStep),
          [pixels] "n"(kPixels), [pitch] "n"(int{4 * table.kPitch}), [step] "n"(kStep), [ragged] "n"(kChannels % 8),
          [zero] "n"(kZero), [low] "n"(kLow), [high] "n"(kHigh), [lowest] "n"(kLowest)
        : "r12", "lr", "q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7", INGOT_FLAGS, "memory");
  }
#else
  requantize_plain<kPacking, kPixels, kChannels, kShared, kStep, kZero, kLow, kHigh>(y, sums, biases);
#endif
}

}  // namespace ingot::rt
