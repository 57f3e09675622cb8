// What the compiler knows of the processors that it emits for.
#pragma once

#include <string>
#include <vector>

#include "ir/error.h"

namespace ingot {

/// The instructions that a processor has for sums of products.
enum class Core : uint8_t {
  Large,   ///< No microcontroller: it has caches, and vectors of `lanes` floats.
  Plain,   ///< One product at a time, no floating-point unit, and loads only from aligned addresses.
  Dsp,     ///< Arm's DSP extension, with two 16-bit products at a time, and scalar float32.
  Helium,  ///< Arm's M-profile vectors of 128 bits, for integers and floats, besides all that `Dsp` has.
  Gpu,     ///< CUDA's threads, which run in any order.
};

/// What the factors of a contraction are rounded to. Its sums stay in float32. The integers are for floats that
/// meet quantized weights.
enum class Precision : uint8_t { F32, Tf32, F16, Bf16, Int24, Int8 };

struct Target {
  std::string name;
  int lanes;                       ///< Floats in the widest vector of a generated loop nest.
  int registers;                   ///< Vector registers, or with one lane those that can hold accumulators.
  bool masked;                     ///< Whether part of a vector loads as fast as a whole one.
  std::vector<std::string> flags;  ///< What GCC and Clang need to use its instructions.
  Core core = Core::Large;
  Precision precision = Precision::F32;
  Precision stored_weights = Precision::F32;  ///< What the float weights of contractions are kept as.
  int threads = 1;                            ///< The most that share a kernel's work.
  std::vector<std::string> paths;             ///< The names in the list of targets that this is, or is one of.

  /// One has 32-bit addresses and no cache to tune for, and its RAM and flash are scarce.
  bool is_microcontroller() const { return core != Core::Large && !is_gpu(); }
  bool is_gpu() const { return core == Core::Gpu; }
  /// Of the arena and the state, in bytes. No buffer asks for more.
  int64_t alignment() const { return is_microcontroller() ? 8 : 64; }
  /// Of a buffer in the arena, the state or the weights.
  int64_t alignment_of(int64_t bytes, int64_t element_bytes) const;
};

/// `native` gives the best target that this processor runs. An unknown name throws an Error that lists the known ones.
const Target& target_named(llvm::StringRef name);
/// Whether this processor has the target's instructions.
bool runs_here(const Target& target);

}  // namespace ingot
