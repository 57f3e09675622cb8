// Times emitted code, ONNX Runtime and memcpy.

#include <cstddef>
#include <cstring>

#include "time_calls.h"

namespace {

using EmittedRun = int(void* arena, void* const* buffers);
/// OrtApi::Run, which gives null or an error.
using PeerRun = void*(void* session, const void* options, const char* const* input_names, const void* const* inputs,
                      size_t input_count, const char* const* output_names, size_t output_count, void** outputs);

/// The inputs or the outputs of a call.
struct Binding {
  const char* const* names;
  void** values;
  size_t count;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] double time_emitted(long count, EmittedRun* run, void* arena,
                                                              void* const* buffers) {
  return time_calls(count, [&] { return run(arena, buffers) == 0; });
}

/// `ends` holds the inputs and then the outputs of each of `turns` calls, which take turns from `next` on.
extern "C" [[gnu::visibility("default")]] double time_onnx_runtime(long count, PeerRun* run, void* session,
                                                                   const void* ends, size_t turns, size_t next) {
  return time_calls(count, [&] {
    const Binding& in = static_cast<const Binding*>(ends)[2 * next];
    const Binding& out = static_cast<const Binding*>(ends)[2 * next + 1];
    if (++next == turns) next = 0;
    return run(session, nullptr, in.names, in.values, in.count, out.names, out.count, out.values) == nullptr;
  });
}

extern "C" [[gnu::visibility("default")]] double time_memcpy(long count, void* to, const void* from, size_t bytes) {
  // Called directly, all but the last copy could be optimized away.
  void* (*volatile copy)(void*, const void*, size_t) = std::memcpy;
  return time_calls(count, [&] { return copy(to, from, bytes) == to; });
}
