// One call of ONNX Runtime, with its default optimizations and no thread pool: start_onnx_runtime REQUEST MODEL.

#include "start.h"

extern "C" void* const* OrtGetApiBase();

namespace {

/// As in onnx_runtime.py.
enum Function : uint8_t {
  CreateEnv = 3,
  CreateSession = 7,
  Run = 9,
  CreateSessionOptions = 10,
  SetIntraOpNumThreads = 24,
  CreateTensorWithData = 49,
  CreateCpuMemoryInfo = 69
};
constexpr uint32_t kApiVersion = 17;
constexpr int kLogErrorsOnly = 3;

template <class... Arguments>
void call(Function function, Arguments... arguments) {
  static void* const* const table = reinterpret_cast<void* const* (*)(uint32_t)>(OrtGetApiBase()[0])(kApiVersion);
  require(reinterpret_cast<void* (*)(Arguments...)>(table[function])(arguments...) == nullptr);
}

template <class... Arguments>
void* create(Function function, Arguments... arguments) {
  void* made = nullptr;
  call(function, arguments..., &made);
  return made;
}

}  // namespace

int main(int, char** arguments) {
  const Request request(arguments[1]);
  void* const environment = create(CreateEnv, kLogErrorsOnly, "bench");
  void* const options = create(CreateSessionOptions);
  call(SetIntraOpNumThreads, options, 1);
  void* const session = create(CreateSession, environment, arguments[2], options);
  void* const memory = create(CreateCpuMemoryInfo, 0, 0);
  const char** const names = allocate<const char*>(request.count());
  void** const values = allocate<void*>(request.count());
  for (size_t k = 0; k < request.count(); ++k) {
    const Port& port = request.ports[k];
    names[k] = port.name;
    values[k] = create(CreateTensorWithData, memory, request.buffers[k], port.bytes, port.shape, port.rank,
                       static_cast<int>(port.type));
  }
  const size_t inputs = request.inputs;
  call(Run, session, nullptr, names, values, inputs, names + inputs, request.outputs, values + inputs);
  request.print_outputs();
  _exit(0);
}
