// Steps of quantized arithmetic that a large processor takes in a few instructions. Only kernels have them, and
// runtime-min/bytes.h defines them. Such a term's `op` only says what it costs.
#pragma once

#include <array>

#include "ir/kernel.h"

namespace ingot {

enum class Idiom : uint8_t {
  None,
  Word,         ///< A load of four consecutive bytes as one i32. Its address counts bytes.
  Pair,         ///< The same, of two bfloat16 numbers.
  LookUp,       ///< A load from a table of 256 bytes, at its operand, which is known to be in range.
  DotSigned,    ///< A reduction's product of two words, byte by byte. The second has signed bytes.
  DotUnsigned,  ///< The same, where the first has unsigned ones.
  DotPairs,     ///< A reduction's product of two pairs, number by number, in f32.
  MulHalves,    ///< A reduction's product of a 16-bit number and the 16 bits of another.
  Rescale,      ///< `(a * b + c) >> (32 + shift)`, with the 64 bits of c as two operands.
  RescaleAway,  ///< The same, but it rounds down one more below a last operand.
  Nearest,      ///< A cast that rounds ties to even, of a float of at most `kLargestRounded`.
  Saturate,     ///< A cast to a byte that saturates.
  FieldUnder,   ///< A float with the bits of the third operand, and those of the first that the second has too.
};

/// The most that is given to `Nearest`.
constexpr double kLargestRounded = 1 << 29;

/// Also that of its function.
inline const char* name_of(Idiom idiom) {
  constexpr std::array kNames = {"",           "word",       "pair",    "look_up",      "dot_signed",  "dot_unsigned",
                                 "dot_pairs",  "mul_halves", "rescale", "rescale_away", "nearest_int", "saturated",
                                 "field_under"};
  return kNames[static_cast<size_t>(idiom)];
}

inline bool is_dot(Idiom idiom) { return idiom == Idiom::DotSigned || idiom == Idiom::DotUnsigned; }
/// Whether its function also adds, and so takes the reduction's sum as a third operand.
inline bool accumulates(Idiom idiom) { return is_dot(idiom) || idiom == Idiom::DotPairs || idiom == Idiom::MulHalves; }
/// How many of its buffer's elements make one value of a load.
inline int64_t elements_of(const Term& load) {
  return load.idiom == Idiom::Word ? 4 : load.idiom == Idiom::Pair ? 2 : 1;
}
inline bool loads_words(const Term& load) { return elements_of(load) > 1; }

/// The sum of products of bytes that is taken anew in each step of the anchor, for a whole tile; or else -1.
inline int block_sum(const Kernel& kernel) {
  for (int k = 0; k < std::ssize(kernel.terms); ++k) {
    const Term& sum = kernel.terms[k];
    if (sum.kind == Term::Kind::Reduce && is_dot(kernel.terms[sum.operands[0]].idiom))
      return k < kernel.anchor() ? k : -1;
  }
  return -1;
}

/// The i32 that is saturated to a byte, which the kernel then stores or looks up to store; or else -1.
inline int saturated_term(const Kernel& kernel) {
  const Term* last = &kernel.terms[kernel.store().operands[0]];
  if (last->idiom == Idiom::LookUp) last = &kernel.terms[last->operands[0]];
  return last->idiom == Idiom::Saturate ? last->operands[0] : -1;
}

}  // namespace ingot
