// What sets the large processors apart, beyond the width of their vectors.
#pragma once

#include "ir/target.h"
#include "ir/type.h"

namespace ingot {

inline bool is_neon(const Target& target) { return target.name.starts_with("neon"); }

/// Whether every x86-64 compiler can build it, for any processor with the features that its flags name.
inline bool is_for_x86(const Target& target) { return target.core == Core::Large && !is_neon(target); }

/// What x86 calls the feature that a flag turns on: `avx2` for `-mavx2`.
inline std::string feature_of(const std::string& flag) { return flag.substr(2); }

/// The bytes that the processor multiplies by signed weights.
inline DType activation_byte(const Target& target) { return is_neon(target) ? DType::I8 : DType::U8; }

}  // namespace ingot
