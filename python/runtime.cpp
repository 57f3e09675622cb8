// Calls a function of a library that `ingot module` built. It takes only arrays that are exactly right, and leaves
// converting the others, and every message, to Python.
#include <Python.h>
#include <dlfcn.h>
#include <numpy/arrayobject.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "../driver/harness/module.h"

namespace ingot::module {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>, "Extents are handed to NumPy as they are.");

/// A thread that gives up the GIL may wait 5 ms to get it back, so a call that is known to be quicker than this keeps
/// it.
constexpr std::chrono::microseconds kQuickCall{20};

template <auto Release>
struct Releaser {
  void operator()(auto* pointer) const { Release(pointer); }
};
using Reference = std::unique_ptr<PyObject, Releaser<Py_DecRef>>;
using Library = std::unique_ptr<void, Releaser<dlclose>>;

PyArrayObject* as_array(PyObject* object) { return reinterpret_cast<PyArrayObject*>(object); }

/// The threads that a function's calls share, if it has any. They start with the first call.
class Pool {
 public:
  explicit Pool(const Entry& entry) : entry_(entry) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    if (is_running()) entry_.stop_pool(handle_);
  }

  void* handle() {
    if (entry_.start_pool != nullptr && !is_running()) {
      handle_ = entry_.start_pool();
      process_ = getpid();
    }
    return handle_;
  }

 private:
  // A forked process has none of its parent's threads.
  bool is_running() const { return handle_ != nullptr && process_ == getpid(); }

  const Entry& entry_;
  void* handle_ = nullptr;
  pid_t process_ = 0;
};

/// All that one call in progress needs for itself.
struct Workspace {
  Workspace(const Entry& entry, size_t extent_count)
      : sizes(entry.size_count),
        extents(extent_count),
        tensors(entry.input_count + entry.output_count),
        memory(
            static_cast<char*>(std::aligned_alloc(kAlignment, (entry.workspace_bytes / kAlignment + 1) * kAlignment))) {
    if (!memory) throw std::bad_alloc();
  }

  std::vector<int64_t> sizes, extents;
  std::vector<void*> tensors;
  std::unique_ptr<char, Releaser<std::free>> memory;
};

/// Its members are used only under the GIL.
class Function {
 public:
  /// `dtypes` is a tuple with one for each port.
  Function(Library library, const Entry& entry, PyObject* dtypes)
      : library_(std::move(library)), entry_(entry), dtypes_(Py_NewRef(dtypes)) {
    for (const Port& port : std::span(entry.ports, entry.input_count + entry.output_count))
      starts_.push_back(starts_.back() + port.rank);
  }

  bool takes(PyObject* state, PyObject* inputs) const {
    return PyTuple_Check(inputs) && static_cast<size_t>(PyTuple_Size(inputs)) == entry_.input_count &&
           PyArray_Check(state) && PyArray_ISCARRAY(as_array(state)) &&
           static_cast<size_t>(PyArray_NBYTES(as_array(state))) >= entry_.state_bytes;
  }

  PyObject* call(PyObject* state, PyObject* inputs) {
    if (idle_.empty()) idle_.push_back(std::make_unique<Workspace>(entry_, starts_.back()));
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    PyObject* result = call_in(*workspace, PyArray_DATA(as_array(state)), inputs);
    idle_.push_back(std::move(workspace));
    return result;
  }

 private:
  static PyArrayObject* item(PyObject* tuple, size_t k) { return as_array(PyTuple_GetItem(tuple, k)); }
  PyArray_Descr* dtype(size_t port) const {
    return reinterpret_cast<PyArray_Descr*>(PyTuple_GetItem(dtypes_.get(), port));
  }
  bool is_copied(size_t port) const { return entry_.ports[port].offset != kOwnMemory; }

  bool is_usable(PyArrayObject* array, size_t port) const {
    return PyArray_Check(reinterpret_cast<PyObject*>(array)) && PyArray_ISCARRAY_RO(array) &&
           PyArray_NDIM(array) == entry_.ports[port].rank && PyArray_EquivTypes(PyArray_DESCR(array), dtype(port));
  }

  /// Takes the sizes from the inputs, and works out the extents. Gives the first input that does not fit.
  std::optional<size_t> find_misfit(Workspace& workspace, const Call& call, PyObject* inputs) const {
    for (size_t k = 0; k < entry_.input_count; ++k) {
      if (!is_usable(item(inputs, k), k)) return k;
    }
    for (size_t k = 0; k < entry_.size_count; ++k) {
      const Size& size = entry_.sizes[k];
      const int64_t value = size.input == kNoInput ? size.most : PyArray_DIM(item(inputs, size.input), size.axis);
      if (value < size.least || value > size.most) return size.input;
      workspace.sizes[k] = value;
    }
    entry_.measure(call);
    for (size_t k = 0; k < entry_.input_count; ++k) {
      if (!std::equal(call.extents + starts_[k], call.extents + starts_[k + 1], PyArray_DIMS(item(inputs, k))))
        return k;
    }
    return std::nullopt;
  }

  /// Makes the outputs that are copied, or those that are not.
  bool make_outputs(const Call& call, PyObject* outputs, bool copied) const {
    for (size_t k = 0, port = entry_.input_count; k < entry_.output_count; ++k, ++port) {
      if (is_copied(port) != copied) continue;
      Py_IncRef(reinterpret_cast<PyObject*>(dtype(port)));
      PyObject* array = PyArray_NewFromDescr(&PyArray_Type, dtype(port), entry_.ports[port].rank,
                                             call.extents + starts_[port], nullptr, nullptr, 0, nullptr);
      if (array == nullptr) return false;
      if (copied) std::memcpy(PyArray_DATA(as_array(array)), call.tensors[port], PyArray_NBYTES(as_array(array)));
      PyTuple_SetItem(outputs, k, array);
    }
    return true;
  }

  void place_tensors(Workspace& workspace, const Call& call, PyObject* inputs, PyObject* outputs) const {
    for (size_t port = 0; port < workspace.tensors.size(); ++port) {
      const bool is_input = port < entry_.input_count;
      PyArrayObject* array = is_input ? item(inputs, port) : item(outputs, port - entry_.input_count);
      workspace.tensors[port] = is_copied(port) ? call.workspace + entry_.ports[port].offset : PyArray_DATA(array);
      if (is_input && is_copied(port)) std::memcpy(call.tensors[port], PyArray_DATA(array), PyArray_NBYTES(array));
    }
  }

  int run(const Call& call) {
    PyThreadState* thread = is_quick_ ? nullptr : PyEval_SaveThread();
    const auto start = std::chrono::steady_clock::now();
    const int status = entry_.run(call);
    const bool was_quick = std::chrono::steady_clock::now() - start < kQuickCall;
    if (thread != nullptr) PyEval_RestoreThread(thread);
    is_quick_ = entry_.steady && status == 0 && was_quick;
    return status;
  }

  PyObject* call_in(Workspace& workspace, void* state, PyObject* inputs) {
    const Call call = {workspace.memory.get(),   state,         workspace.sizes.data(), workspace.tensors.data(),
                       workspace.extents.data(), pool_.handle()};
    if (const auto misfit = find_misfit(workspace, call, inputs)) return PyLong_FromLong(~static_cast<long>(*misfit));
    Reference outputs(PyTuple_New(entry_.output_count));
    if (!outputs || !make_outputs(call, outputs.get(), false)) return nullptr;
    place_tensors(workspace, call, inputs, outputs.get());
    // When Python exits, it unwinds a daemon thread that asks for the GIL, and nothing of Python's may be freed then.
    PyObject* const unowned = outputs.release();
    const int status = run(call);
    outputs.reset(unowned);
    if (status != 0) return PyLong_FromLong(status);
    return make_outputs(call, outputs.get(), true) ? outputs.release() : nullptr;
  }

  Library library_;
  const Entry& entry_;
  Reference dtypes_;
  Pool pool_{entry_};
  std::vector<size_t> starts_ = {0};  ///< Of each port's extents.
  std::vector<std::unique_ptr<Workspace>> idle_;
  bool is_quick_ = false;
};

Function* function_in(PyObject* capsule) { return static_cast<Function*>(PyCapsule_GetPointer(capsule, nullptr)); }

PyObject* call_function(PyObject* capsule, PyObject* const* arguments, Py_ssize_t count) try {
  Function& function = *function_in(capsule);
  if (count != 2 || !function.takes(arguments[0], arguments[1]))
    return PyErr_Format(PyExc_TypeError, "expected the state and a tuple with an array for each input");
  return function.call(arguments[0], arguments[1]);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

bool has_dtypes(PyObject* tuple, size_t count) {
  if (static_cast<size_t>(PyTuple_Size(tuple)) != count) return false;
  for (size_t k = 0; k < count; ++k) {
    if (!PyArray_DescrCheck(PyTuple_GetItem(tuple, k))) return false;
  }
  return true;
}

PyObject* bind(PyObject*, PyObject* arguments) try {
  static PyMethodDef definition = {"call", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_function)),
                                   METH_FASTCALL, nullptr};
  const char *path = nullptr, *symbol = nullptr;
  PyObject* dtypes = nullptr;
  if (PyArg_ParseTuple(arguments, "ysO!", &path, &symbol, &PyTuple_Type, &dtypes) == 0) return nullptr;
  Library library(dlopen(path, RTLD_NOW | RTLD_LOCAL));
  const auto* entry = library ? static_cast<const Entry*>(dlsym(library.get(), symbol)) : nullptr;
  if (entry == nullptr) return PyErr_Format(PyExc_OSError, "%s", dlerror());
  if (!has_dtypes(dtypes, entry->input_count + entry->output_count))
    return PyErr_Format(PyExc_OSError, "%s has other inputs or outputs than its description", path);
  const Reference capsule(PyCapsule_New(new Function(std::move(library), *entry, dtypes), nullptr,
                                        [](PyObject* own) { delete function_in(own); }));
  return capsule ? PyCFunction_New(&definition, capsule.get()) : nullptr;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

}  // namespace
}  // namespace ingot::module

PyMODINIT_FUNC PyInit__runtime() {
  static PyMethodDef methods[] = {{"bind", ingot::module::bind, METH_VARARGS, nullptr}, {}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ingot._runtime", nullptr, -1, methods};
  ingot::module::Reference made(PyArray_ImportNumPyAPI() < 0 ? nullptr : PyModule_Create(&definition));
  return made && PyModule_AddStringConstant(made.get(), "__version__", INGOT_VERSION) == 0 ? made.release() : nullptr;
}
