"""The backward function beside the forward one, on networks that PyTorch exports with its own gradients."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from checks import check_agreement
from emitted import Emitted
from native import ROOT, output_of
from timing import median_microseconds
from workloads import Workload


def checked_functions(case: Path, target: str) -> list[Emitted]:
    """The forward function with constant weights, the one with the caller's, and the backward function."""
    expected, arrays = np.load(case / "expected.npz"), dict(np.load(case / "inputs.npz"))
    arrays |= {each.name: onnx.numpy_helper.to_array(each) for each in onnx.load(case / "model.onnx").graph.initializer}
    frozen = Workload(case.name, case / "model.onnx")
    names = [name.removeprefix("grad_") for name in expected if name.startswith("grad_")]
    trained = replace(frozen, flags=[f"--grad={name}" for name in names])
    functions = [Emitted(frozen, target), Emitted(trained, target), Emitted(trained, target, "backward")]
    for function in functions:
        for name, buffer in function.inputs.items():
            buffer[...] = arrays[name]
        function(1)
        for name, buffer in function.outputs.items():
            check_agreement(f"{name} of {case.name}", buffer, expected[name], frozen.tolerance)
    return functions


def compare_gradients(target: str, rounds: int) -> None:
    print(
        "| Network, batch | Without `--grad`, µs | `NAME_run`, µs | `NAME_backward`, µs | To `NAME_run` | To without |"
    )
    print("|---|--:|--:|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        output_of(sys.executable, ROOT / "tests" / "grad" / "make_answers.py", "--large", folder)
        for case in sorted(Path(folder).iterdir()):
            frozen, forward, backward = times = median_microseconds(checked_functions(case, target), rounds)
            cells = " | ".join(f"{time:,.1f}" for time in times)
            ratios = f"{backward / forward:.2f} | {backward / frozen:.2f}"
            print(f"| {case.name.replace('_', ', ')} | {cells} | {ratios} |", flush=True)
