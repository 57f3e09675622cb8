"""LiteRT's compiled model with XNNPACK, as a contender: through its C API, with outputs allocated beforehand.

Its wheel has the library but not the headers, so the few structs that are needed are declared here.
"""

import ctypes
import functools
from ctypes import c_int, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from importlib import metadata

from native import Array, BenchError, address
from peer import Arrays, Peer, Task
from timing import time_natively

WHEEL = metadata.distribution("ai-edge-litert")
ON_THE_CPU = 1
ACCELERATORS_TAG, LOG_LEVEL_TAG = 24, 25
INTEGER = 2
LOG_ERRORS_ONLY = 3
MAX_RANK = 8
FIRST = c_size_t(0)

KEEP_PAYLOAD = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: None)


class Value(ctypes.Structure):
    _fields_ = (("type", c_int), ("integer", c_int64))


class EnvironmentOption(ctypes.Structure):
    _fields_ = (("tag", c_int), ("value", Value))


class Layout(ctypes.Structure):
    """A flag for strides shares the word of the rank, above its 7 bits."""

    _fields_ = (("rank", c_uint32), ("dimensions", c_int32 * MAX_RANK), ("strides", c_uint32 * MAX_RANK))


class TensorType(ctypes.Structure):
    _fields_ = (("element_type", c_int), ("layout", Layout))


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(str(WHEEL.locate_file("ai_edge_litert/libLiteRt.so")))


def call(name: str, *arguments: object) -> None:
    if status := getattr(library(), f"LiteRt{name}")(*arguments):
        raise BenchError(f"LiteRt{name} gave status {status}")


def create(name: str, *arguments: object) -> c_void_p:
    made = c_void_p()
    call(name, *arguments, ctypes.byref(made))
    return made


def in_signature_order(model: c_void_p, end: str, arrays: Arrays) -> list[tuple[c_void_p, Array]]:
    """Each input or output tensor with its array. The arrays come in the order of the subgraph."""
    signature = create("GetModelSignature", model, FIRST)
    graph = create("GetSignatureSubgraph", signature)
    places = [c_size_t(k) for k in range(len(arrays))]
    by_tensor = {create(f"GetSubgraph{end}", graph, k).value: x for k, x in zip(places, arrays.values(), strict=True)}
    tensors = [create(f"GetSignature{end}TensorByIndex", signature, k) for k in places]
    return [(tensor, by_tensor[tensor.value]) for tensor in tensors]


def type_of(tensor: c_void_p) -> TensorType:
    found = TensorType()
    call("GetRankedTensorType", tensor, ctypes.byref(found))
    return found


def wrap(tensor: c_void_p, array: Array) -> c_void_p:
    sized = TensorType(type_of(tensor).element_type, Layout(array.ndim, array.shape))
    return create("CreateTensorBufferFromHostMemory", ctypes.byref(sized), address(array), c_size_t(array.nbytes), None)


class LiteRtCompiled(Peer):
    title = f"LiteRT {WHEEL.version} C API"
    rounds_otherwise = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        settings = {ACCELERATORS_TAG: ON_THE_CPU, LOG_LEVEL_TAG: LOG_ERRORS_ONLY}
        wanted = (EnvironmentOption * 2)(*(EnvironmentOption(tag, Value(INTEGER, x)) for tag, x in settings.items()))
        environment, options = create("CreateEnvironment", len(wanted), wanted), create("CreateOptions")
        call("SetOptionsHardwareAccelerators", options, ON_THE_CPU)
        self._settings = f"num_threads = {task.threads}\n".encode()
        call("AddOpaqueOptions", options, create("CreateOpaqueOptions", b"xnnpack", self._settings, KEEP_PAYLOAD))
        model = create("CreateModelFromFile", environment, bytes(task.model))
        self._model = create("CreateCompiledModel", environment, model, options)
        ends = in_signature_order(model, "Input", self.inputs), in_signature_order(model, "Output", self.outputs)
        self._resize(ends[0])
        self._buffers: list[object] = []
        for end in ends:
            self._buffers += [c_size_t(len(end)), (c_void_p * len(end))(*(wrap(*pair) for pair in end))]

    def _resize(self, inputs: list[tuple[c_void_p, Array]]) -> None:
        for k, (tensor, array) in enumerate(inputs):
            if tuple(type_of(tensor).layout.dimensions[: array.ndim]) != array.shape:
                sizes = (c_int * array.ndim)(*array.shape), c_size_t(array.ndim)
                call("CompiledModelResizeInputTensorNonStrict", self._model, FIRST, c_size_t(k), *sizes)
        count = len(self.outputs)
        call("GetCompiledModelOutputTensorLayouts", self._model, FIRST, c_size_t(count), (Layout * count)(), True)

    def _time(self, count: int, first_binding: int) -> float:
        return time_natively("time_litert", count, library().LiteRtRunCompiledModel, self._model, *self._buffers)
