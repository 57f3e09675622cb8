"""Ingot as a contender: its emitted code, built and loaded."""

import ctypes
import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from builds import build_object, cached, compile_command, link, version_of
from native import ROOT, Array, address, aligned_copy, aligned_zeros, output_of
from timing import time_natively
from workloads import Workload, made_up

INGOT = Path(os.environ.get("INGOT", ROOT / "build" / "ingot"))

Report = dict[str, Any]

# Each pointer converts to whatever type its parameter has.
ENTRY = """#include "model.h"
struct Pointer {{
  void* to;
  template <class T> operator T*() const {{ return static_cast<T*>(to); }}
}};
extern "C" [[gnu::visibility("default")]] int entry(void* arena, void* const* buffers) {{
  return model_{function}({arguments});
}}
"""
RESET = """extern "C" [[gnu::visibility("default")]] void reset(model_state* state) { model_reset(state); }
"""
POOL = """#include "model_pool.h"
static ingot_parallel* const pool = model_pool_create(MODEL_THREADS);
"""


def dtype_of(port: Report) -> np.dtype[np.generic]:
    name: str = port["type"]
    return np.dtype(name if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")


def arguments_of(workload: Workload, target: str) -> list[object]:
    shapes = {name: "x".join(map(str, array.shape)) for name, array in workload.inputs.items()} | workload.open_shapes
    return [workload.model, "--target", target, *(f"--shape={k}={v}" for k, v in shapes.items()), *workload.flags]


def ingredients_of(workload: Workload, target: str) -> list[object]:
    """External data lies beside a model. It is known by when it was written, as is a file of operators."""
    others = [*workload.model.parent.iterdir(), *map(Path, workload.values_of("--ops"))]
    stamps = sorted(
        (path.name, path.stat().st_mtime_ns) for path in others if path.is_file() and path != workload.model
    )
    return [INGOT, *arguments_of(workload, target), stamps]


def describe(workload: Workload, target: str) -> Report:
    def inspect(path: Path) -> None:
        path.write_text(output_of(INGOT, "inspect", *arguments_of(workload, target), "--json"))

    return dict(json.loads(cached(ingredients_of(workload, target), inspect).read_text()))


def print_entry(report: Report, function: str, sizes: dict[str, int], pooled: bool) -> str:
    """Its buffers are the state, the inputs, the outputs that are not in place, and the shapes that are reported."""
    state = int(report["state_bytes"] > 0)
    count = len(report["inputs"]) + sum(("in_place_of" not in x) + ("max_shape" in x) for x in report["outputs"])
    pointers = [f"Pointer{{buffers[{k}]}}" for k in range(state + count)]
    values = [str(sizes[size["name"]]) for size in report["sizes"]]
    arguments = ["arena", *pointers[:state], *values, *pointers[state:], *["pool"] * pooled]
    head = '#include "model.h"\n' + POOL if pooled else ""
    return head + ENTRY.format(function=function, arguments=", ".join(arguments)) + RESET * state


@dataclass(frozen=True)
class Build:
    report: Report
    objects: list[Path]


def build(workload: Workload, target: str, function: str = "run") -> Build:
    whole = describe(workload, target)
    report, flags, compiler = (
        whole if function == "run" else whole[function],
        whole["compiler_flags"],
        workload.compiler,
    )
    entry = print_entry(report, function, workload.sizes, workload.threads() > 1)

    def write_list(path: Path) -> None:
        folder = path.with_name("sources")
        output_of(INGOT, "compile", *arguments_of(workload, target), "-o", folder, "--name", "model")
        (folder / "entry.cpp").write_text(entry)
        # The weights include nothing, and often stay as they were when the kernels change.
        objects = [
            build_object(source, flags, compiler, [] if source.stem == "model_weights" else folder.glob("*.h"))
            for source in sorted(folder.glob("*.cpp"))
        ]
        path.write_text("\n".join(each.name for each in objects))

    parts = [*ingredients_of(workload, target), entry, version_of(compiler), *compile_command(flags, compiler)]
    listed = cached(parts, write_list)
    return Build(report, [listed.with_name(name) for name in listed.read_text().split()])


def library_of(workload: Workload, target: str, function: str = "run") -> Path:
    return link(["-shared", "-pthread", *build(workload, target, function).objects], workload.compiler)


def largest_zeros(port: Report) -> Array:
    return aligned_zeros(port["max_shape" if "max_shape" in port else "shape"], dtype_of(port))


class Emitted:
    def __init__(self, workload: Workload, target: str, function: str = "run") -> None:
        self.report = report = build(workload, target, function).report
        self._library = ctypes.CDLL(str(library_of(workload, target, function)))
        self._state = [aligned_zeros([report["state_bytes"]], np.uint8)] if report["state_bytes"] else []
        self.inputs = {
            port["name"]: aligned_copy(
                workload.inputs[port["name"]]
                if port["name"] in workload.inputs
                else made_up(port["shape"], dtype_of(port))
            )
            for port in report["inputs"]
        }
        self.outputs = {}
        buffers = [*self._state, *self.inputs.values()]
        for port in report["outputs"]:
            if "in_place_of" in port:
                self.outputs[port["name"]] = self.inputs[port["in_place_of"]].reshape(port["shape"])
            else:
                buffers.append(largest_zeros(port))
                self.outputs[port["name"]] = buffers[-1]
        self._shapes = {
            x["name"]: aligned_zeros([len(x["shape"])], np.int64) for x in report["outputs"] if "max_shape" in x
        }
        buffers += self._shapes.values()
        self._arena = aligned_zeros([report["arena_bytes"]], np.uint8)
        self._buffers = (ctypes.c_void_p * len(buffers))(*map(address, buffers))
        self.reset()
        if self._shapes:
            self._trim_outputs()

    def _trim_outputs(self) -> None:
        """To the shapes that a call reports."""
        self(1)
        self.reset()
        for name, shape in self._shapes.items():
            self.outputs[name] = self.outputs[name].reshape(-1)[: math.prod(shape)].reshape(shape)

    def reset(self) -> None:
        for state in self._state:
            self._library.reset(address(state))

    def __call__(self, count: int) -> float:
        return time_natively("time_emitted", count, self._library.entry, address(self._arena), self._buffers)
