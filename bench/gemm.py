"""Float32 matrix products, beside Eigen's."""

import ctypes
import functools
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import numpy_helper

from builds import build_library
from contest import Contest
from native import ROOT, address, aligned_copy
from operators import Operator, as_workload, floats
from peer import Peer, Task
from results import INGOT_TITLE
from timing import time_natively

# Rows, depth and columns.
SQUARES = [(size,) * 3 for size in (256, 512, 1024, 2048)]
ODD = [
    (7, 13, 29),
    (33, 65, 17),
    (127, 255, 129),
    (1, 1001, 999),
    (1000, 999, 3),
    (5, 2047, 513),
    (769, 31, 1023),
    (511, 513, 515),
]


@functools.cache
def library() -> ctypes.CDLL:
    return build_library(ROOT / "bench" / "eigen_peer.cpp", ["-O3", "-march=native", "-DNDEBUG"])


class Eigen(Peer):
    title = "Eigen"

    @classmethod
    def prepare(cls) -> None:
        library()

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        constants = [aligned_copy(numpy_helper.to_array(each)) for each in onnx.load(task.model).graph.initializer]
        self._matrices = [*self.inputs.values(), *constants, *self.outputs.values()]

    def _time(self, count: int, first_binding: int) -> float:
        sizes = map(ctypes.c_long, [*self._matrices[0].shape, self._matrices[1].shape[1]])
        return time_natively("time_product", count, *map(address, self._matrices), *sizes, library=library())


def gemm_contests(target: str, folder: Path) -> Iterator[Contest]:
    """Each with constant weights as its right operand, and with an input."""
    for rows, depth, columns in SQUARES + ODD:
        a, b = floats(rows, depth), floats(depth, columns)
        for operator in (Operator("weights", "MatMul", [a], [b]), Operator("input", "MatMul", [a, b])):
            name = f"{rows}x{depth}x{columns}, {operator.label}"
            yield Contest(name, target, {INGOT_TITLE: as_workload(name, operator, folder)}, [Eigen])
