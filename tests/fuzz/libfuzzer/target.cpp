// What libFuzzer calls. `--reader=NAME` chooses the reader.
// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): libFuzzer and the sanitizers name these.
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringExtras.h>
#include <pthread.h>

#include <csignal>

#include "ir/error.h"
#include "tests/fuzz/libfuzzer/mutate.h"
#include "tests/fuzz/readers.h"

extern "C" void __sanitizer_set_death_callback(void (*callback)());

namespace {

llvm::StringRef reader;

std::string text_of(const uint8_t* data, size_t size) { return {data, data + size}; }

size_t hand_back(llvm::StringRef bytes, uint8_t* data, size_t room) {
  return std::ranges::copy(bytes.take_front(room), data).out - data;
}

/// Ingot reads HDF5 in another process, and takes a crash of the library there for a damaged file.
void let_child_crash() {
  __sanitizer_set_death_callback(nullptr);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) std::signal(number, SIG_DFL);
}

}  // namespace

extern "C" {

const char* __asan_default_options() {
  return "detect_stack_use_after_return=0:malloc_context_size=12:quarantine_size_mb=64";
}
const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }

int LLVMFuzzerInitialize(int* count, char*** words) {
  for (llvm::StringRef word : llvm::ArrayRef(*words, *count)) {
    if (word.consume_front("--reader=")) reader = word;
  }
  ingot::require(!reader.empty(), "give --reader=onnx, tflite, nnabla, ir or npz");
  return pthread_atfork(nullptr, nullptr, let_child_crash);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ingot::fuzz::read_with(reader, text_of(data, size));
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return hand_back(ingot::fuzz::Mutator(seed).file(text_of(data, size)), data, room);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other, size_t other_size,
                                 uint8_t* out, size_t room, unsigned seed) {
  return hand_back(ingot::fuzz::Mutator(seed).crossed(text_of(data, size), text_of(other, other_size)), out, room);
}
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
