"""OpenVINO as a contender: float32, through its C++ API, with outputs allocated beforehand.

The headers and libraries are those of its wheel. Its Python package is never imported, because that is where its
telemetry is.
"""

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_size_t, c_void_p
from importlib import metadata
from pathlib import Path
from typing import ClassVar

from builds import build_library
from native import ROOT, BenchError, address
from peer import Arrays, Peer, Task
from timing import time_natively

WHEEL = metadata.distribution("openvino")
FOLDER = Path(str(WHEEL.locate_file("openvino")))


class Port(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("data", c_void_p), ("sizes", POINTER(c_size_t)), ("rank", c_size_t))


@functools.cache
def library() -> ctypes.CDLL:
    libraries = FOLDER / "libs"
    linked = [*libraries.glob("libopenvino.so*"), f"-Wl,-rpath,{libraries}"]
    return build_library(ROOT / "bench" / "openvino_peer.cpp", ["-isystem", str(FOLDER / "include")], linked)


def call(name: str, *arguments: object) -> None:
    function = getattr(library(), name)
    function.restype = c_char_p
    if message := function(*arguments):
        raise BenchError(" ".join(message.decode(errors="replace").split()))


class OpenVino(Peer):
    title = f"OpenVINO {WHEEL.version}"
    avx2_environment: ClassVar[dict[str, str]] = {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    by_name = True

    @classmethod
    def prepare(cls) -> None:
        library()

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._session = c_void_p()
        call("open_session", bytes(task.model), *self._as_ports(self.inputs), task.threads, ctypes.byref(self._session))
        for inputs, outputs in self.bindings:
            call("add_request", self._session, *self._as_ports(inputs), *self._as_ports(outputs))

    def _as_ports(self, arrays: Arrays) -> tuple[object, c_size_t]:
        ports = [
            Port(name.encode() if self.by_name else None, address(x), (c_size_t * x.ndim)(*x.shape), x.ndim)
            for name, x in arrays.items()
        ]
        return (Port * len(ports))(*ports), c_size_t(len(ports))

    def _time(self, count: int, first_binding: int) -> float:
        return time_natively("time_requests", count, self._session, c_size_t(first_binding), library=library())


class OpenVinoOnTflite(OpenVino):
    rounds_otherwise = True
    # Ingot names ports after the signature, and OpenVINO after the tensors.
    by_name = False
