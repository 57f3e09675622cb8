// Times emitted code, ONNX Runtime, LiteRT, memcpy and the start of a program.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>

#include "time_calls.h"

namespace {

using EmittedRun = int(void* arena, void* const* buffers);
/// OrtApi::Run, which gives null or an error.
using PeerRun = void*(void* session, const void* options, const char* const* input_names, const void* const* inputs,
                      size_t input_count, const char* const* output_names, size_t output_count, void** outputs);
/// LiteRtRunCompiledModel, which gives 0 or an error.
using LiteRtRun = int(void* model, size_t signature, size_t input_count, void** inputs, size_t output_count,
                      void** outputs);

/// The inputs or the outputs of a call.
struct Binding {
  const char* const* names;
  void** values;
  size_t count;
};

/// The seconds until a new process has written its first byte, or a negative number if it fails.
double time_first_byte(char* const* command) {
  int ends[2];
  if (pipe(ends) != 0) return -1;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  char bytes[4096];
  const double seconds = time_calls(1, [&] {
    const bool started = posix_spawn(&child, command[0], &actions, nullptr, command, environ) == 0;
    close(ends[1]);
    return started && read(ends[0], bytes, 1) == 1;
  });
  while (read(ends[0], bytes, sizeof bytes) > 0) continue;
  close(ends[0]);
  posix_spawn_file_actions_destroy(&actions);
  int status = -1;
  if (child != 0) waitpid(child, &status, 0);
  return status == 0 ? seconds : -1;
}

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

extern "C" [[gnu::visibility("default")]] double time_litert(long count, LiteRtRun* run, void* model,
                                                             size_t input_count, void** inputs, size_t output_count,
                                                             void** outputs) {
  return time_calls(count, [&] { return run(model, 0, input_count, inputs, output_count, outputs) == 0; });
}

extern "C" [[gnu::visibility("default")]] double time_starts(long count, char* const* command) {
  double total = 0;
  for (long i = 0; i < count; ++i) {
    const double seconds = time_first_byte(command);
    if (seconds < 0) return seconds;
    total += seconds;
  }
  return total;
}
