// Rolls as block moves. `Extents` are the sizes of the axes, outermost first, with the last one in bytes. Each shift
// lies in 0 to its extent - 1, and moves element k to k + shift, wrapping round.
#pragma once

#include "runtime-min/vector.h"

namespace ingot::rt {

/// Byte: what a roll moves.
using Byte = unsigned char;

/// Block: as many bytes as one register holds.
using Block = Vec<INGOT_LANES>;

/// copy_run: between ranges that do not overlap. Short runs are not worth a call.
INGOT_INLINE void copy_run(Byte* to, const Byte* from, Index bytes) {
  constexpr Index kBlock = sizeof(Block);
  if (bytes < kBlock || bytes > 2048) {
    copy_memory(to, from, static_cast<size_t>(bytes));
    return;
  }
  for (Index k = 0; k + kBlock < bytes; k += kBlock) copy_memory(to + k, from + k, kBlock);
  copy_memory(to + bytes - kBlock, from + bytes - kBlock, kBlock);
}

/// swap_run: exchanges two ranges that do not overlap.
template <Index Step = sizeof(Block)>
INGOT_INLINE void swap_run(Byte* a, Byte* b, Index bytes) {
  using Piece = conditional_t<(Step >= 16), Vec<static_cast<int>(Step / 4)>, conditional_t<Step == 4, uint32_t, Byte>>;
  if (bytes < Step) {
    if constexpr (Step > 1) swap_run<(Step > 16 ? 16 : Step / 4)>(a, b, bytes);
    return;
  }
  // The last piece may overlap the one before, so it is read first.
  const auto last_a = read<Piece>(a + bytes - Step), last_b = read<Piece>(b + bytes - Step);
  for (Index k = 0; k + Step < bytes; k += Step) {
    const auto x = read<Piece>(a + k), y = read<Piece>(b + k);
    copy_memory(a + k, &y, Step);
    copy_memory(b + k, &x, Step);
  }
  copy_memory(a + bytes - Step, &last_b, Step);
  copy_memory(b + bytes - Step, &last_a, Step);
}

/// for_each_run: gives `move` each stretch of bytes that stays together, in the order of their destinations.
template <Index Extent, Index... Inner, class From, class Move>
INGOT_INLINE void for_each_run(Byte* to, From* from, const Index* shifts, Move&& move) {
  const Index shift = shifts[0];
  if constexpr (sizeof...(Inner) == 0) {
    move(to, from + Extent - shift, shift);
    move(to + shift, from, Extent - shift);
  } else {
    constexpr Index kSlab = (Inner * ...);
    for (Index k = 0; k < Extent; ++k) {
      const Index source = k < shift ? k - shift + Extent : k - shift;
      for_each_run<Inner...>(to + k * kSlab, from + source * kSlab, shifts + 1, move);
    }
  }
}

/// copy_rolled: between ranges that do not overlap.
template <Index... Extents>
INGOT_INLINE void copy_rolled(Byte* to, const Byte* from, const Index* shifts) {
  for_each_run<Extents...>(to, from, shifts, [](Byte* a, const Byte* b, Index bytes) { copy_run(a, b, bytes); });
}

/// Streamer: writes runs one after another, in whole lines that bypass the cache, so the target is never read.
class Streamer {
 public:
  static constexpr Index kLine = 64, kPiece = 1024, kAhead = 16 << 10, kStagedBytes = 2 * kPiece + kLine;

  // With the staged bytes outside, the compiler can keep the rest in registers.
  Streamer(Byte* to, Byte* staged)
      : to_(to), staged_(staged), head_(static_cast<Index>(-bits_as<uintptr_t>(to) % kLine)) {}

  INGOT_INLINE void write(const Byte* from, Index bytes, const Byte* end) {
    for (; bytes > kPiece; from += kPiece, bytes -= kPiece) stage(from, kPiece, end);
    stage(from, bytes, end);
  }

  INGOT_INLINE void finish() {
    copy_memory(to_, staged_, static_cast<size_t>(filled_));
#if INGOT_LANES >= 4 && defined(__SSE2__)
    _mm_sfence();
#endif
  }

 private:
  INGOT_INLINE void stage(const Byte* from, Index bytes, const Byte* end) {
    // Runs jump about too much for the processor to see what comes next.
    if (end - from > kAhead + kPiece) {
      for (Index k = 0; k < bytes; k += kLine) INGOT_PREFETCH(from + kAhead + k);
    }
    copy_run(staged_ + filled_, from, bytes);
    filled_ += bytes;
    if (filled_ >= kPiece) flush();
  }

  INGOT_INLINE void flush() {
    if (head_ > 0) copy_memory(to_, staged_, kLine);
    const Index whole = filled_ - (filled_ - head_) % kLine;
    for (Index k = head_; k < whole; k += Index{sizeof(Block)}) {
#if INGOT_LANES >= 16
      _mm512_stream_ps(at<float>(to_, k), read<Block>(staged_ + k));
#elif INGOT_LANES >= 8
      _mm256_stream_ps(at<float>(to_, k), read<Block>(staged_ + k));
#elif INGOT_LANES >= 4 && defined(__SSE2__)
      _mm_stream_ps(at<float>(to_, k), read<Block>(staged_ + k));
#else
      copy_memory(to_ + k, staged_ + k, sizeof(Block));
#endif
    }
    copy_memory(staged_, staged_ + whole, kLine);
    to_ += whole;
    filled_ -= whole;
    head_ = 0;
  }

  Byte* to_;
  Byte* staged_;
  Index head_;  // The bytes before the target's first whole line.
  Index filled_ = 0;
};

/// kPastTheCache: from this many bytes on, a tensor is taken to be in main memory.
constexpr Index kPastTheCache = 24 << 20;

/// roll: from one tensor to another.
template <Index... Extents>
INGOT_INLINE void roll(void* to, const void* from, const Index (&shifts)[sizeof...(Extents)]) {
  constexpr Index kBytes = (Extents * ...);
  const auto* const source = static_cast<const Byte*>(from);
  constexpr Index kExtents[] = {Extents...};
  // For long rows, memcpy does as well.
  if constexpr (kBytes < kPastTheCache || kExtents[sizeof...(Extents) - 1] > 4096) {
    copy_rolled<Extents...>(static_cast<Byte*>(to), source, shifts);
  } else {
    alignas(Streamer::kLine) Byte staged[Streamer::kStagedBytes] = {};
    Streamer out(static_cast<Byte*>(to), staged);
    for_each_run<Extents...>(static_cast<Byte*>(to), source, shifts,
                             [&](Byte*, const Byte* run, Index bytes) { out.write(run, bytes, source + kBytes); });
    out.finish();
  }
}

/// kRollScratch: all the memory that a roll in place needs, in bytes.
constexpr Index kRollScratch = 3072;

/// rotate: a range of bytes. Swapping blocks shortens it until one side fits the scratch.
INGOT_INLINE void rotate(Byte* data, Index bytes, Index shift, Byte* scratch) {
  Index left = bytes - shift, right = shift;
  while (left > kRollScratch && right > kRollScratch) {
    if (left <= right) {
      swap_run(data, data + left, left);
      data += left;
      right -= left;
    } else {
      swap_run(data + left - right, data + left, right);
      left -= right;
    }
  }
  if (left == 0 || right == 0) return;
  if (right <= left) {
    copy_run(scratch, data + left, lesser(right, kRollScratch));
    INGOT_LIBC(memmove)(data + right, data, static_cast<size_t>(left));
    copy_run(data, scratch, lesser(right, kRollScratch));
  } else {
    copy_run(scratch, data, lesser(left, kRollScratch));
    INGOT_LIBC(memmove)(data, data + left, static_cast<size_t>(right));
    copy_run(data + right, scratch, lesser(left, kRollScratch));
  }
}

/// roll_within: a roll in place. Slabs along the first axis move in cycles, and are rolled inside as they move.
template <Index Extent, Index... Inner>
inline void roll_within(Byte* data, const Index* shifts, Byte* scratch) {
  constexpr Index kSlab = (Inner * ... * 1);
  const Index shift = shifts[0];
  if constexpr (sizeof...(Inner) == 0) {
    rotate(data, Extent, shift, scratch);
  } else if (shift == 0 || kSlab < 256) {
    // Jumping between small slabs would waste the cache.
    rotate(data, Extent * kSlab, shift * kSlab, scratch);
    for (Index k = 0; k < Extent; ++k) {
      // Out of cache, a slab arrives faster in order than in the order of its cycles.
      if constexpr (Extent * kSlab >= kPastTheCache && kSlab >= 1024 && kSlab <= 64 << 10) {
        for (Index line = 0; line < kSlab; line += 64) INGOT_PREFETCH(data + k * kSlab + line);
      }
      roll_within<Inner...>(data + k * kSlab, shifts + 1, scratch);
    }
  } else if constexpr (kSlab <= kRollScratch) {
    for (Index start = 0, moved = 0; moved < Extent; ++start, ++moved) {
      copy_run(scratch, data + start * kSlab, kSlab);
      Index hole = start;
      for (Index next = 0; (next = hole < shift ? hole - shift + Extent : hole - shift) != start;
           hole = next, ++moved) {
        copy_rolled<Inner...>(data + hole * kSlab, data + next * kSlab, shifts + 1);
      }
      copy_rolled<Inner...>(data + hole * kSlab, scratch, shifts + 1);
    }
  } else {
    // The first slab of a cycle stays in cache and carries each of the others to its place. A swap that rolls what it
    // puts down also rolls back what it picks up, so the shift still owed grows with each one.
    constexpr Index kExtents[] = {Inner...};
    for (Index start = 0, moved = 0; moved < Extent; ++start, ++moved) {
      Byte* const carrier = data + start * kSlab;
      Index owed[sizeof...(Inner)] = {};
      for (Index next = (start + shift) % Extent;; next = (next + shift) % Extent, ++moved) {
        for (size_t k = 0; k < sizeof...(Inner); ++k) owed[k] = (owed[k] + shifts[k + 1]) % kExtents[k];
        if (next == start) break;
        for_each_run<Inner...>(data + next * kSlab, carrier, owed,
                               [](Byte* a, Byte* b, Index n) { swap_run(a, b, n); });
      }
      roll_within<Inner...>(carrier, owed, scratch);
    }
  }
}

/// roll_in_place: within one tensor.
template <Index... Extents>
INGOT_INLINE void roll_in_place(void* data, const Index (&shifts)[sizeof...(Extents)]) {
  alignas(64) Byte scratch[kRollScratch];
  roll_within<Extents...>(static_cast<Byte*>(data), shifts, scratch);
}

}  // namespace ingot::rt
