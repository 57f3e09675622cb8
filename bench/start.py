"""The time from the start of a process to its first result, and the size of its program, beside ONNX Runtime's."""

import ctypes
import functools
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from ctypes import c_char, c_char_p, c_int64, c_size_t
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

import onnx_runtime
from builds import build_helper, cached, link
from checks import check_agreement, same_steps
from constants import with_constants
from emitted import Emitted, build, library_of
from native import ROOT, Array, BenchError
from peer import Task
from results import INGOT_TITLE, Row
from timing import Patience, take_turns, time_natively
from workloads import Workload, constant_inputs

PROGRAM, WEIGHTS, LIBRARY = "program", "weights", "library"


class Port(ctypes.Structure):
    """As in start.h."""

    _fields_ = (
        ("name", c_char * 256),
        ("type", c_int64),
        ("rank", c_int64),
        ("shape", c_int64 * 8),
        ("bytes", c_int64),
    )


def as_port(name: str, array: Array) -> Port:
    return Port(name.encode(), onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.ndim, array.shape, array.nbytes)


def as_request(task: Task, arena_bytes: int) -> bytes:
    counts = (c_size_t * 3)(len(task.inputs), len(task.outputs), arena_bytes)
    ports = [as_port(*pair) for arrays in (task.inputs, task.outputs) for pair in arrays.items()]
    return b"".join([bytes(counts), *map(bytes, ports), *(array.tobytes() for array in task.inputs.values())])


def peer_program() -> Path:
    """The wheel lacks the link under the name that the library gives itself."""

    def make_links(folder: Path) -> None:
        folder.mkdir()
        (folder / "libonnxruntime.so.1").symlink_to(onnx_runtime.LIBRARY)

    links = cached([str(onnx_runtime.LIBRARY)], make_links)
    return link([build_helper(ROOT / "bench" / "start_onnx_runtime.cpp"), onnx_runtime.LIBRARY, f"-Wl,-rpath,{links}"])


def check_printed(command: Sequence[Path], task: Task, tolerance: float) -> None:
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"a program ended with status {done.returncode}: {done.stderr.decode(errors='replace')}")
    offset = 0
    for name, ours in task.outputs.items():
        check_agreement(
            name, ours, np.frombuffer(done.stdout, ours.dtype, ours.size, offset).reshape(ours.shape), tolerance
        )
        offset += ours.nbytes


def time_starts(command: Sequence[Path], count: int) -> float:
    return time_natively("time_starts", count, (c_char_p * (len(command) + 1))(*map(bytes, command)))


@dataclass(frozen=True)
class Start:
    name: str
    target: str
    workload: Workload

    def program(self) -> Path:
        """Stripped, as the library is."""
        return link(
            ["-s", build_helper(ROOT / "bench" / "start_ingot.cpp"), *build(self.workload, self.target).objects]
        )

    def prepare(self) -> None:
        library_of(self.workload, self.target)
        self.program()
        peer_program()

    def measure(self, patience: Patience) -> Row:
        ingot = Emitted(self.workload, self.target)
        if ingot.report["state_bytes"] or any("max_shape" in port for port in ingot.report["outputs"]):
            raise BenchError("only the start of a model without state, and with fixed shapes, can be timed")
        task = same_steps(self.workload, ingot)[0]
        with tempfile.TemporaryDirectory() as name:
            task = with_constants(task, constant_inputs(self.workload), Path(name))
            request = Path(name) / "request"
            request.write_bytes(as_request(task, ingot.report["arena_bytes"]))
            commands = [[self.program(), request], [peer_program(), request, task.model]]
            for command in commands:
                check_printed(command, task, self.workload.tolerance)
            samples = take_turns([functools.partial(time_starts, command) for command in commands], patience)
        us = dict(zip([INGOT_TITLE, onnx_runtime.OnnxRuntime.title], map(statistics.median, samples), strict=True))
        sizes = {PROGRAM: self.program().stat().st_size, LIBRARY: onnx_runtime.LIBRARY.stat().st_size}
        return Row(us, len(samples[0]), bytes=sizes | {WEIGHTS: ingot.report["weight_bytes"]})
