#include "ir/target.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>

namespace ingot {
namespace {

// The best comes first.
const std::vector<Target>& targets() {
  static const std::vector<Target> all = {
      {"avx512", 16, 32, true, {"-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mavx2", "-mfma"}},
      {"avx2", 8, 16, false, {"-mavx2", "-mfma"}},
      {"portable", 4, 16, false, {}}};
  return all;
}

}  // namespace

bool runs_here(const Target& target) {
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return std::ranges::all_of(target.flags, [](const std::string& flag) { return features.lookup(flag.substr(2)); });
}

const Target& target_named(llvm::StringRef name) {
  for (const Target& target : targets()) {
    if (name == target.name || (name == "native" && runs_here(target))) return target;
  }
  fail("unknown target '", name, "'; --target takes native, ", join(targets(), ", ", std::mem_fn(&Target::name)));
}

}  // namespace ingot
