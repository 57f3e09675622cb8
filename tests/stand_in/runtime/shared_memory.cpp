// Blocks take turns, so they use the same variables. Those that a kernel writes are poisoned after every turn.
#include <bit>
#include <cstring>
#include <map>

#include "internal.h"

/// Dynamic shared memory. A kernel's `extern __shared__` array must have this name.
alignas(stand_in::kSharedSpacing) thread_local unsigned char ingot_shared[4 * stand_in::kSharedSpacing];

namespace stand_in {
namespace {

void fill(Span span) { memset(span.start, poison(), span.bytes); }

bool is_untouched(Span span) {
  return span.start[0] == poison() && memcmp(span.start, span.start + 1, span.bytes - 1) == 0;
}

std::vector<Span> prepare_variables() {
  std::vector<Span> variables;
  for (const auto& [variable, gap] : find_shared_variables()) {
    fill(variables.emplace_back(variable));
    __asan_poison_memory_region(gap.start, gap.bytes);
  }
  __asan_poison_memory_region(ingot_shared, sizeof ingot_shared);
  return variables;
}

const std::vector<Span>& variables() {
  static const std::vector<Span> all = prepare_variables();
  return all;
}

std::map<const void*, std::vector<size_t>> used_by_kernel;

}  // namespace

SharedMemory::SharedMemory(const void* kernel, size_t dynamic_bytes, size_t limit)
    : used_(used_by_kernel[kernel]), dynamic_bytes_(dynamic_bytes), limit_(limit) {
  variables();
  __asan_unpoison_memory_region(ingot_shared, dynamic_bytes);
  fill({ingot_shared, dynamic_bytes});
}

SharedMemory::~SharedMemory() {
  find_written();
  __asan_poison_memory_region(ingot_shared, dynamic_bytes_);
}

void SharedMemory::clear() {
  fill({ingot_shared, dynamic_bytes_});
  for (const size_t variable : used_) fill(variables()[variable]);
  // A search reads the variables of every kernel, so searches grow rarer.
  if (std::has_single_bit(++clearings_)) find_written();
}

void SharedMemory::find_written() {
  for (size_t k = 0; k < variables().size(); ++k) {
    if (is_untouched(variables()[k])) continue;
    used_.push_back(k);
    fill(variables()[k]);
  }
  size_t bytes = 0;
  for (const size_t variable : used_) bytes += variables()[variable].bytes;
  if (bytes > kUsualSharedLimit || bytes + dynamic_bytes_ > limit_)
    fault("too much shared memory: %zu static and %zu dynamic bytes", bytes, dynamic_bytes_);
}

}  // namespace stand_in
