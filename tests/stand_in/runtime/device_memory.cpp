// Device memory is one range of addresses that the host cannot touch. No address is used twice.
#include <sys/mman.h>

#include <csignal>
#include <cstring>
#include <map>

#include "internal.h"

namespace stand_in {
namespace {

constexpr size_t kRange = size_t{64} << 30, kPage = 4096;
/// Before and after each allocation.
constexpr size_t kGap = 4 * kPage;

unsigned char* range = nullptr;
size_t used = 0;
std::map<const unsigned char*, size_t> allocations;
struct sigaction sanitizers_handler;

void report_segmentation_fault(int signal, siginfo_t* info, void* context) {
  const auto* address = static_cast<unsigned char*>(info->si_addr);
  if (address >= range && address < range + used) fault("the host touched device memory");
  sanitizers_handler.sa_sigaction(signal, info, context);
}

void reserve_range() {
  void* start = mmap(nullptr, kRange, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) fault("cannot reserve addresses for device memory");
  range = static_cast<unsigned char*>(start);
  struct sigaction handler = {};
  handler.sa_sigaction = report_segmentation_fault;
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &handler, &sanitizers_handler);
}

size_t whole_pages(size_t bytes) { return (bytes + kPage - 1) / kPage * kPage; }

}  // namespace

void* allocate_on_device(size_t bytes) {
  if (range == nullptr) reserve_range();
  if (bytes > kRange / 2 || used > kRange / 4) return nullptr;
  unsigned char* memory = range + used + kGap;
  const size_t room = whole_pages(bytes);
  used += room + 2 * kGap;
  __asan_poison_memory_region(memory - kGap, kGap);
  __asan_poison_memory_region(memory + bytes, room - bytes + kGap);
  mprotect(memory, room, PROT_READ | PROT_WRITE);
  memset(memory, poison(), bytes);
  mprotect(memory, room, PROT_NONE);
  allocations[memory] = bytes;
  return memory;
}

bool free_on_device(void* memory) {
  const auto entry = allocations.extract(static_cast<unsigned char*>(memory));
  if (entry.empty()) return false;
  __asan_poison_memory_region(memory, entry.mapped());
  madvise(memory, whole_pages(entry.mapped()), MADV_DONTNEED);
  return true;
}

bool is_on_device(const void* start, size_t bytes) {
  const auto* first = static_cast<const unsigned char*>(start);
  const auto next = allocations.upper_bound(first);
  return next != allocations.begin() && first + bytes <= std::prev(next)->first + std::prev(next)->second;
}

void with_device_memory(const std::function<void()>& work) {
  mprotect(range, used, PROT_READ | PROT_WRITE);
  work();
  mprotect(range, used, PROT_NONE);
}

}  // namespace stand_in
