#include "ir/target.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <numeric>

#include "ir/suggest.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "ir/instruction_sets.h"

namespace ingot {
namespace {

// The best comes first.
const std::vector<Target>& targets() {
  static const std::vector<Target> all = {
      {"avx512-bf16",
       16,
       32,
       true,
       {"-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mavx2", "-mfma", "-mavx512vnni", "-mavx512bf16"}},
      {"avx512-vnni",
       16,
       32,
       true,
       {"-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mavx2", "-mfma", "-mavx512vnni"}},
      {"avx512", 16, 32, true, {"-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mavx2", "-mfma"}},
      {"avx2-vnni", 8, 16, false, {"-mavx2", "-mfma", "-mavxvnni"}},
      {"avx2", 8, 16, false, {"-mavx2", "-mfma"}},
      {"neon-dot", 4, 32, false, {"-march=armv8.2-a+dotprod"}},
      {"neon", 4, 32, false, {}},
      {"portable", 4, 16, false, {}},
      {"cortex-m55", 4, 8, false, {"-mcpu=cortex-m55", "-mthumb", "-mfloat-abi=hard"}, Core::Helium},
      {"cortex-m4", 1, 7, false, {"-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"}, Core::Dsp},
      {"cortex-m0", 1, 3, false, {"-mcpu=cortex-m0", "-mthumb"}, Core::Plain},
      {"rv32", 1, 12, false, {"-march=rv32imac", "-mabi=ilp32"}, Core::Plain},
      {"cuda", 1, 1, false, {}, Core::Gpu}};
  return all;
}

// LLVM 19 does not report the dot products.
bool runs_neon([[maybe_unused]] bool with_dot_products) {
#if defined(__aarch64__) && defined(__linux__)
  return !with_dot_products || (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

}  // namespace

int64_t Target::alignment_of(int64_t bytes, int64_t element_bytes) const {
  // Bytes are read a word at a time.
  if (is_microcontroller()) return std::max<int64_t>(element_bytes, 4);
  // A thread takes up to 16 bytes at once.
  if (is_gpu()) return bytes >= 64 * alignment() ? alignment() : 16;
  // Whole cache lines make vectors faster, but padding small buffers to them would waste much of a small arena.
  return bytes >= 64 * alignment() ? alignment() : std::gcd(bytes, alignment());
}

bool runs_here(const Target& target) {
  if (target.core != Core::Large) return false;
  if (is_neon(target)) return runs_neon(!target.flags.empty());
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return std::ranges::all_of(target.flags, [](const std::string& flag) { return features.lookup(feature_of(flag)); });
}

const Target& target_named(llvm::StringRef name) {
  for (const Target& target : targets()) {
    // Only `--precision bf16` has a use for that target's instructions.
    const bool is_native = name == "native" && target.name != "avx512-bf16" && runs_here(target);
    if (name == target.name || is_native) return target;
  }
  std::vector<std::string> names = {"native"};
  for (const Target& target : targets()) names.push_back(target.name);
  fail("unknown target '", name, "'; --target takes ", join(names), did_you_mean(name, names));
}

}  // namespace ingot
