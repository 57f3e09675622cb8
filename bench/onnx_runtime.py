"""ONNX Runtime as a contender: fully optimized, through its C API, with outputs allocated beforehand.

Its wheel has the library but not the header. The C API is a table of functions that only ever grows at the end, so
the few that are needed here are known by their positions.
"""

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from enum import IntEnum
from importlib import metadata
from pathlib import Path

import onnx

from native import Array, BenchError, address
from peer import Arrays, Peer, Task
from timing import time_natively

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

WHEEL = metadata.distribution("onnxruntime")
LIBRARY = Path(str(WHEEL.locate_file(f"onnxruntime/capi/libonnxruntime.so.{WHEEL.version}")))
API_VERSION = 17
LOG_ERRORS_ONLY = 3
ENABLE_ALL = 99


class Api(IntEnum):
    GET_ERROR_MESSAGE = 2
    CREATE_ENV = 3
    DISABLE_TELEMETRY_EVENTS = 6
    CREATE_SESSION = 7
    RUN = 9
    CREATE_SESSION_OPTIONS = 10
    SET_SESSION_GRAPH_OPTIMIZATION_LEVEL = 23
    SET_INTRA_OP_NUM_THREADS = 24
    SET_INTER_OP_NUM_THREADS = 25
    CREATE_TENSOR_WITH_DATA_AS_ORT_VALUE = 49
    CREATE_CPU_MEMORY_INFO = 69
    ADD_FREE_DIMENSION_OVERRIDE_BY_NAME = 124


@functools.cache
def function_address(function: Api) -> int:
    library = ctypes.CDLL(str(LIBRARY))
    library.OrtGetApiBase.restype = ctypes.POINTER(c_void_p)
    get_api = ctypes.CFUNCTYPE(ctypes.POINTER(c_void_p), ctypes.c_uint32)(library.OrtGetApiBase()[0])
    return int(get_api(API_VERSION)[function])


def call(function: Api, *arguments: object) -> None:
    status = ctypes.CFUNCTYPE(c_void_p)(function_address(function))(*arguments)
    if status:
        message = ctypes.CFUNCTYPE(c_char_p, c_void_p)(function_address(Api.GET_ERROR_MESSAGE))(status)
        raise BenchError(message.decode(errors="replace"))


def create(function: Api, *arguments: object) -> c_void_p:
    """What is made lives until the benchmark ends."""
    made = c_void_p()
    call(function, *arguments, ctypes.byref(made))
    return made


@functools.cache
def environment() -> c_void_p:
    made = create(Api.CREATE_ENV, c_int(LOG_ERRORS_ONLY), b"bench")
    call(Api.DISABLE_TELEMETRY_EVENTS, made)
    return made


def wrap(array: Array) -> c_void_p:
    return create(
        Api.CREATE_TENSOR_WITH_DATA_AS_ORT_VALUE,
        create(Api.CREATE_CPU_MEMORY_INFO, c_int(0), c_int(0)),
        address(array),
        c_size_t(array.nbytes),
        (c_int64 * array.ndim)(*array.shape),
        c_size_t(array.ndim),
        c_int(onnx.helper.np_dtype_to_tensor_dtype(array.dtype)),
    )


def open_session(model: Path, sizes: dict[str, int], threads: int) -> c_void_p:
    options = create(Api.CREATE_SESSION_OPTIONS)
    call(Api.SET_SESSION_GRAPH_OPTIMIZATION_LEVEL, options, c_int(ENABLE_ALL))
    call(Api.SET_INTRA_OP_NUM_THREADS, options, c_int(threads))
    call(Api.SET_INTER_OP_NUM_THREADS, options, c_int(1))
    for name, size in sizes.items():
        call(Api.ADD_FREE_DIMENSION_OVERRIDE_BY_NAME, options, name.encode(), c_int64(size))
    return create(Api.CREATE_SESSION, environment(), bytes(model), options)


def symbolic_sizes(model: Path, inputs: dict[str, Array]) -> dict[str, int]:
    """Ingot knows every size when it compiles, so the peer is told them too."""
    return {
        dim.dim_param: size
        for declared in onnx.load(model, load_external_data=False).graph.input
        if declared.name in inputs
        for dim, size in zip(declared.type.tensor_type.shape.dim, inputs[declared.name].shape, strict=False)
        if dim.dim_param
    }


class Binding(ctypes.Structure):
    """As in timer.cpp."""

    _fields_ = (("names", POINTER(c_char_p)), ("values", POINTER(c_void_p)), ("count", c_size_t))


def as_binding(arrays: Arrays) -> Binding:
    count = len(arrays)
    names = (c_char_p * count)(*(name.encode() for name in arrays))
    return Binding(names, (c_void_p * count)(*map(wrap, arrays.values())), count)


class OnnxRuntime(Peer):
    title = f"ONNX Runtime {WHEEL.version}"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._session = open_session(task.model, symbolic_sizes(task.model, task.inputs), task.threads)
        self._ends = (Binding * (2 * len(self.bindings)))(*(as_binding(end) for both in self.bindings for end in both))

    def _time(self, count: int, first_binding: int) -> float:
        run, turns = c_void_p(function_address(Api.RUN)), c_size_t(len(self.bindings))
        return time_natively("time_onnx_runtime", count, run, self._session, self._ends, turns, c_size_t(first_binding))
