// The format of NAME.weights, and its check. It is copied whole into NAME_weights.cpp.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ingot::weights_file {

constexpr uint64_t kMagic = 0x535457544F474E49;  // "INGOTWTS"
constexpr uint64_t kVersion = 1;
// Where each field starts. The checksum is of all that follows it, which is a whole number of stripes.
constexpr size_t kVersionAt = 8, kLengthAt = 16, kChecksumAt = 24, kFingerprintAt = 32, kModelAt = 96, kDataAt = 192;
constexpr size_t kStripe = 32;

// They follow the statuses of a call.
enum Status : unsigned char { Ok = 0, UnknownFormat = 4, ForOtherCode, Damaged, Misaligned };

inline uint64_t word_at(const unsigned char* at) {
  return uint64_t{at[0]} | uint64_t{at[1]} << 8 | uint64_t{at[2]} << 16 | uint64_t{at[3]} << 24 |
         uint64_t{at[4]} << 32 | uint64_t{at[5]} << 40 | uint64_t{at[6]} << 48 | uint64_t{at[7]} << 56;
}

inline uint64_t rotated(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

// XXH64 with the seed 0, of one or more whole stripes.
inline uint64_t checksum(const unsigned char* bytes, size_t count) {
  constexpr uint64_t kPrime1 = 0x9E3779B185EBCA87, kPrime2 = 0xC2B2AE3D27D4EB4F, kPrime3 = 0x165667B19E3779F9,
                     kPrime4 = 0x85EBCA77C2B2AE63;
  const auto mixed = [](uint64_t lane, uint64_t word) { return rotated(lane + word * kPrime2, 31) * kPrime1; };
  const auto merged = [&](uint64_t sum, uint64_t lane) { return (sum ^ mixed(0, lane)) * kPrime1 + kPrime4; };
  uint64_t a = kPrime1 + kPrime2, b = kPrime2, c = 0, d = 0 - kPrime1;
  for (const unsigned char* at = bytes; at != bytes + count; at += kStripe) {
    a = mixed(a, word_at(at));
    b = mixed(b, word_at(at + 8));
    c = mixed(c, word_at(at + 16));
    d = mixed(d, word_at(at + 24));
  }
  uint64_t sum = rotated(a, 1) + rotated(b, 7) + rotated(c, 12) + rotated(d, 18);
  sum = merged(merged(merged(merged(sum, a), b), c), d) + count;
  sum = (sum ^ sum >> 33) * kPrime2;
  sum = (sum ^ sum >> 29) * kPrime3;
  return sum ^ sum >> 32;
}

// The last three arguments are what the code needs of a file.
inline Status check(const void* file, size_t bytes, const char* fingerprint, size_t length, size_t alignment) {
  const auto* const start = static_cast<const unsigned char*>(file);
  if (start == nullptr || bytes < kVersionAt || word_at(start) != kMagic) return UnknownFormat;
  if (bytes < kDataAt) return Damaged;
  if (word_at(start + kVersionAt) != kVersion) return UnknownFormat;
  for (size_t k = 0; k < kModelAt - kFingerprintAt; ++k) {
    if (start[kFingerprintAt + k] != static_cast<unsigned char>(fingerprint[k])) return ForOtherCode;
  }
  if (bytes != length || word_at(start + kLengthAt) != length) return Damaged;
  if (word_at(start + kChecksumAt) != checksum(start + kFingerprintAt, length - kFingerprintAt)) return Damaged;
  return reinterpret_cast<uintptr_t>(file) % alignment == 0 ? Ok : Misaligned;
}

}  // namespace ingot::weights_file
