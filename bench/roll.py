"""Two-axis rolls, spelled as exporters spell them, beside memcpy of the same bytes."""

import ctypes
import dataclasses
import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper

from emitted import Emitted
from native import BenchError, address
from timing import median_microseconds, time_natively
from workloads import Workload, made_up, save_model

SHAPES = [(1, 56, 56, 96), (64, 64, 64, 64)]
AXES = [(1, 2), (0, 1), (2, 3), (1, 3)]
SMALL_SHIFT = -3  # That of a Swin block.


def roll_graph(shape: Sequence[int], axes: Sequence[int], shifts: Sequence[int]) -> GraphProto:
    nodes = []
    constants = []
    names = ["x", *(f"rolled_{axis}" for axis in axes[:-1]), "y"]
    for axis, shift, (source, result) in zip(axes, shifts, itertools.pairwise(names), strict=True):
        cut = -shift % shape[axis]
        parts = {f"tail_{axis}": (cut, shape[axis], axis), f"head_{axis}": (0, cut, axis)}
        for part, values in parts.items():
            operands = [f"{part}_{role}" for role in ("start", "end", "axis")]
            constants += [
                numpy_helper.from_array(np.array([v]), name) for name, v in zip(operands, values, strict=True)
            ]
            nodes.append(helper.make_node("Slice", [source, *operands], [part], part))
        nodes.append(helper.make_node("Concat", list(parts), [result], f"join_{axis}", axis=axis))
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in "xy")
    return helper.make_graph(nodes, "roll", [x], [y], constants)


def time_roll(
    shape: Sequence[int], axes: Sequence[int], shifts: Sequence[int], target: str, rounds: int
) -> list[float]:
    """Microseconds for memcpy, the roll, and the roll in place."""
    x = made_up(shape, np.dtype(np.float32))
    with tempfile.TemporaryDirectory() as folder:
        workload = Workload("roll", save_model(roll_graph(shape, axes, shifts), Path(folder) / "roll.onnx"), {"x": x})
        apart = Emitted(workload, target)
        in_place = Emitted(dataclasses.replace(workload, flags=["--in-place", "x=y"]), target)
    for roll in (apart, in_place):
        roll(1)
        if not np.array_equal(roll.outputs["y"], np.roll(x, shifts, axes)):
            raise BenchError(f"a roll of {shape} by {shifts} on axes {axes} differs from numpy.roll")

    def memcpy(count: int) -> float:
        to, source = address(apart.outputs["y"]), address(apart.inputs["x"])
        return time_natively("time_memcpy", count, to, source, ctypes.c_size_t(x.nbytes))

    return median_microseconds([memcpy, apart, in_place], rounds)


def compare_rolls(target: str, rounds: int) -> None:
    print("| Shape | Axes | Shifts | `memcpy`, µs | Roll, µs | Ratio | In place, µs | Ratio |")
    print("|---|---|---|--:|--:|--:|--:|--:|", flush=True)
    for shape, axes in itertools.product(SHAPES, AXES):
        for shifts in ((SMALL_SHIFT,) * len(axes), tuple(shape[axis] // 2 for axis in axes)):
            copy, *rolls = time_roll(shape, axes, shifts, target, rounds)
            times = " | ".join(f"{time:,.1f} | {time / copy:.2f}" for time in rolls)
            print(f"| {'x'.join(map(str, shape))} | {axes} | {shifts} | {copy:,.1f} | {times} |", flush=True)
