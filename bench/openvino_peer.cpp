// OpenVINO's C++ API, behind functions that ctypes can call. What is made lives until the benchmark ends.

#include <map>
#include <openvino/runtime/core.hpp>
#include <string>
#include <vector>

#include "time_calls.h"

namespace {

struct Port {
  const char* name;  ///< If null, it is known by its position.
  void* data;
  const size_t* sizes;
  size_t rank;

  ov::Shape shape() const { return {sizes, sizes + rank}; }
  template <class Model>
  auto input_of(Model& model, size_t position) const {
    return name ? model.input(name) : model.input(position);
  }
  auto output_of(const ov::CompiledModel& model, size_t position) const {
    return name ? model.output(name) : model.output(position);
  }
};

struct Session {
  ov::CompiledModel model;
  std::vector<ov::InferRequest> requests;
};

/// Gives null, or what went wrong.
template <class Action>
const char* attempt(Action action) {
  static std::string message;
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

ov::CompiledModel compile(const char* path, const Port* inputs, size_t count, int threads) {
  static auto* const core = new ov::Core;
  const std::shared_ptr<ov::Model> model = core->read_model(std::string(path));
  // Ingot knows every size when it compiles, so the peer is told them too.
  std::map<ov::Output<ov::Node>, ov::PartialShape> shapes;
  for (size_t k = 0; k < count; ++k) shapes[inputs[k].input_of(*model, k)] = inputs[k].shape();
  model->reshape(shapes);
  // By default it would compute in bfloat16 where the processor has that.
  return core->compile_model(model, "CPU", ov::hint::inference_precision(ov::element::f32),
                             ov::hint::execution_mode(ov::hint::ExecutionMode::ACCURACY),
                             ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY),
                             ov::inference_num_threads(threads), ov::num_streams(1),
                             ov::hint::enable_cpu_pinning(false));
}

void attach(ov::InferRequest& request, const ov::Output<const ov::Node>& end, const Port& port) {
  request.set_tensor(end, ov::Tensor(end.get_element_type(), port.shape(), port.data));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* open_session(const char* path, const Port* inputs, size_t count,
                                                                   int threads, void** session) {
  return attempt([&] { *session = new Session{compile(path, inputs, count, threads), {}}; });
}

extern "C" [[gnu::visibility("default")]] const char* add_request(void* handle, const Port* inputs, size_t input_count,
                                                                  const Port* outputs, size_t output_count) {
  Session& session = *static_cast<Session*>(handle);
  return attempt([&] {
    ov::InferRequest& request = session.requests.emplace_back(session.model.create_infer_request());
    for (size_t k = 0; k < input_count; ++k) attach(request, inputs[k].input_of(session.model, k), inputs[k]);
    for (size_t k = 0; k < output_count; ++k) attach(request, outputs[k].output_of(session.model, k), outputs[k]);
  });
}

extern "C" [[gnu::visibility("default")]] double time_requests(long count, void* handle, size_t next) {
  std::vector<ov::InferRequest>& requests = static_cast<Session*>(handle)->requests;
  return time_calls(count, [&] {
    const char* fault = attempt([&] { requests[next].infer(); });
    if (++next == requests.size()) next = 0;
    return fault == nullptr;
  });
}
