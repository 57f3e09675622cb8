// The loops that are timed. They are native code so that Python's overhead counts for no contender.
// Each gives the seconds that its calls took, or a negative number if one failed.

#include <chrono>
#include <cstddef>
#include <cstring>

namespace {

template <class Call>
double time_calls(long count, Call succeeds) {
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < count; ++i) {
    if (!succeeds()) return -1;
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

using EmittedRun = int(void* arena, void* const* buffers);
/// OrtApi::Run, which gives null or an error.
using PeerRun = void*(void* session, const void* options, const char* const* input_names, const void* const* inputs,
                      size_t input_count, const char* const* output_names, size_t output_count, void** outputs);

}  // namespace

extern "C" [[gnu::visibility("default")]] double time_emitted(long count, EmittedRun* run, void* arena,
                                                              void* const* buffers) {
  return time_calls(count, [&] { return run(arena, buffers) == 0; });
}

extern "C" [[gnu::visibility("default")]] double time_peer(long count, PeerRun* run, void* session,
                                                           const char* const* input_names, const void* const* inputs,
                                                           size_t input_count, const char* const* output_names,
                                                           void** outputs, size_t output_count) {
  return time_calls(count, [&] {
    return run(session, nullptr, input_names, inputs, input_count, output_names, output_count, outputs) == nullptr;
  });
}

extern "C" [[gnu::visibility("default")]] double time_memcpy(long count, void* to, const void* from, size_t bytes) {
  // Called directly, all but the last copy could be optimized away.
  void* (*volatile copy)(void*, const void*, size_t) = std::memcpy;
  return time_calls(count, [&] { return copy(to, from, bytes) == to; });
}
