"""Ingot as a contender: its emitted code, built and loaded."""

import ctypes
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from native import ROOT, address, aligned_copy, aligned_zeros, build_library, output_of
from timing import time_natively
from workloads import Workload, made_up

INGOT = ROOT / "build" / "ingot"

# Each pointer converts to whatever type its parameter has.
ENTRY = """#include "model.h"
struct Pointer {{
  void* to;
  template <class T> operator T*() const {{ return static_cast<T*>(to); }}
}};
extern "C" [[gnu::visibility("default")]] int entry(void* arena, void* const* buffers) {{
  return model_{function}(arena{arguments});
}}
"""
RESET = """extern "C" [[gnu::visibility("default")]] void reset(model_state* state) { model_reset(state); }
"""


def dtype_of(port: dict[str, Any]) -> np.dtype[np.generic]:
    name: str = port["type"]
    return np.dtype(name if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")


def arguments_of(workload: Workload, target: str) -> list[object]:
    shapes = [f"--shape={name}={'x'.join(map(str, array.shape))}" for name, array in workload.inputs.items()]
    return [workload.model, "--target", target, *shapes, *workload.flags]


def describe(workload: Workload, target: str) -> dict[str, Any]:
    return dict(json.loads(output_of(INGOT, "inspect", *arguments_of(workload, target), "--json")))


class Emitted:
    def __init__(self, workload: Workload, target: str, function: str = "run") -> None:
        report = describe(workload, target)
        self.report = report = report if function == "run" else report[function]
        self._function = function
        self._state = [aligned_zeros([report["state_bytes"]], np.uint8)] if report["state_bytes"] else []
        self.inputs = {
            port["name"]: aligned_copy(workload.inputs.get(port["name"], made_up(port["shape"], dtype_of(port))))
            for port in report["inputs"]
        }
        self.outputs = {}
        buffers = [*self._state, *self.inputs.values()]
        for port in report["outputs"]:
            if "in_place_of" in port:
                self.outputs[port["name"]] = self.inputs[port["in_place_of"]].reshape(port["shape"])
            else:
                buffers.append(aligned_zeros(port["shape"], dtype_of(port)))
                self.outputs[port["name"]] = buffers[-1]
        self._arena = aligned_zeros([report["arena_bytes"]], np.uint8)
        self._buffers = (ctypes.c_void_p * len(buffers))(*map(address, buffers))
        self._library = self._build(arguments_of(workload, target), report["compiler_flags"])
        self.reset()

    def _build(self, arguments: list[object], flags: list[str]) -> ctypes.CDLL:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            output_of(INGOT, "compile", *arguments, "-o", folder, "--name", "model")
            pointers = "".join(f", Pointer{{buffers[{i}]}}" for i in range(len(self._buffers)))
            entry = ENTRY.format(function=self._function, arguments=pointers)
            (folder / "entry.cpp").write_text(entry + (RESET if self._state else ""))
            return build_library(sorted(folder.glob("*.cpp")), flags)

    def reset(self) -> None:
        for state in self._state:
            self._library.reset(address(state))

    def __call__(self, count: int) -> float:
        return time_natively("time_emitted", count, self._library.entry, address(self._arena), self._buffers)
