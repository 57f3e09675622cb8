"""Ingot beside ONNX Runtime."""

import statistics
import sys
from collections.abc import Iterable

import numpy as np

from emitted import Emitted
from native import Array, BenchError
from peer import VERSION, Peer
from timing import median_microseconds
from workloads import Workload, constant_inputs


def check_agreement(name: str, ours: Array, theirs: Array, tolerance: float) -> None:
    if theirs.dtype.kind == "f":
        allowed = tolerance * np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        agree = np.allclose(ours, theirs, rtol=0, atol=allowed, equal_nan=True)
    else:
        agree = np.array_equal(ours, theirs)
    if not agree:
        raise BenchError(f"output {name} differs from ONNX Runtime's")


def time_workload(workload: Workload, target: str, rounds: int) -> list[float]:
    ingot = Emitted(workload, target)
    peer = Peer(workload.model, ingot.inputs | constant_inputs(workload), ingot.outputs)
    ingot(1)
    peer(1)
    for name, array in ingot.outputs.items():
        check_agreement(name, array, peer.outputs[name], workload.tolerance)
    return median_microseconds([ingot, peer], rounds)


def compare_with_peer(workloads: Iterable[Workload], target: str, rounds: int) -> bool:
    """Print a table; true if every workload is in it."""
    print(f"| Model | Ingot, µs | ONNX Runtime {VERSION}, µs | Speed-up |\n|---|--:|--:|--:|", flush=True)
    ratios = []
    complete = True
    for workload in workloads:
        try:
            ours, theirs = time_workload(workload, target, rounds)
        except BenchError as error:
            print(f"{workload.name}: {error}", file=sys.stderr)
            complete = False
            continue
        ratios.append(theirs / ours)
        print(f"| `{workload.name}` | {ours:,.2f} | {theirs:,.2f} | {ratios[-1]:.2f} |", flush=True)
    if ratios:
        print(f"| Geometric mean of {len(ratios)} | | | {statistics.geometric_mean(ratios):.2f} |")
    return complete
