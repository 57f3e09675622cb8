"""Ingot beside ONNX Runtime and OpenVINO."""

import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from constants import with_constants
from emitted import Emitted, describe, dtype_of
from native import Array, BenchError
from onnx_runtime import OnnxRuntime
from openvino_peer import OpenVino
from peer import Arrays, Peer, Task
from timing import median_microseconds
from workloads import Workload, constant_inputs, made_up

# The first one's answers decide whether Ingot's are right. Another is left out where it fails.
PEERS: Sequence[type[Peer]] = (OnnxRuntime, OpenVino)


def check_agreement(name: str, ours: Array, theirs: Array, tolerance: float) -> None:
    if theirs.dtype.kind == "f":
        allowed = tolerance * np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        agree = np.allclose(ours, theirs, rtol=0, atol=allowed, equal_nan=True)
    else:
        agree = np.array_equal(ours, theirs)
    if not agree:
        raise BenchError(f"output {name} differs from Ingot's")


def run_steps(contender: Emitted | Peer, steps: Sequence[Arrays]) -> Arrays:
    """The outputs of all steps, stacked."""
    outputs = []
    for step in steps:
        for name in step.keys() & contender.inputs.keys():
            contender.inputs[name][...] = step[name]
        contender(1)
        outputs.append({name: array.copy() for name, array in contender.outputs.items()})
    return {name: np.stack([step[name] for step in outputs]) for name in contender.outputs}


# What a peer is to compute, the steps that it is checked on, and what Ingot gave for them.
Trial = tuple[Task, Sequence[Arrays], Arrays]


def same_steps(workload: Workload, ingot: Emitted) -> Trial:
    """A peer takes each state as an input and gives it as an output."""
    states = workload.states()
    inputs = {name: array.copy() for name, array in ingot.inputs.items()}
    for port in describe(workload.without_states(), "portable")["inputs"] if states else []:
        if port["name"] in states:
            inputs[port["name"]] = np.zeros(port["shape"], dtype_of(port))
    steps = workload.steps or [{}]
    return Task(workload.model, inputs, ingot.outputs, states), steps, run_steps(ingot, steps)


def same_hop(workload: Workload, ingot: Emitted) -> Trial:
    """A peer computes one hop of an unpadded network's outputs from their window."""
    signals, results = (
        [port for port in ingot.report[ends] if "stream_axis" in port] for ends in ("inputs", "outputs")
    )
    if len(signals) != 1 or len(results) != 1 or len(ingot.outputs) != 1:
        raise BenchError("a window is known only for one streamed input and one output")
    (signal,), (result,) = signals, results
    axis = signal["stream_axis"]
    hop = signal["shape"][axis]
    window = hop + result["delay"] * hop // result["shape"][result["stream_axis"]]
    count = -(-window // hop)
    whole = made_up([*signal["shape"][:axis], count * hop, *signal["shape"][axis + 1 :]], dtype_of(signal))
    ours = run_steps(ingot, [{signal["name"]: piece} for piece in np.split(whole, count, axis)])
    inputs = ingot.inputs | {signal["name"]: np.take(whole, range(-window, 0), axis)}
    return Task(workload.model, inputs, ingot.outputs), [{}], {name: array[-1:] for name, array in ours.items()}


def checked_peer(make: Callable[[Task], Peer], trial: Trial, tolerance: float) -> Peer:
    task, steps, ours = trial
    peer = make(task)
    for name, theirs in run_steps(peer, steps).items():
        check_agreement(name, ours[name], theirs, tolerance)
    return peer


def time_workload(workload: Workload, target: str, rounds: int) -> dict[str, float]:
    """Microseconds for each peer that runs the workload, by its title, and for `Ingot`."""
    ingot = Emitted(workload, target)
    task, steps, ours = (same_hop if "--stream" in workload.flags else same_steps)(workload, ingot)
    contenders: dict[str, Emitted | Peer] = {"Ingot": ingot}
    with tempfile.TemporaryDirectory() as folder:
        trial = with_constants(task, constant_inputs(workload), Path(folder)), steps, ours
        for kind in PEERS:
            try:
                contenders[kind.title] = checked_peer(kind, trial, workload.tolerance)
            except BenchError as error:
                if kind is PEERS[0]:
                    raise BenchError(f"{kind.title}: {error}") from error
                print(f"{workload.name}: {kind.title} is left out: {error}"[:400], file=sys.stderr)
    return dict(zip(contenders, median_microseconds(list(contenders.values()), rounds), strict=True))


def compare_with_peers(workloads: Iterable[Workload], target: str, rounds: int) -> bool:
    """Print a table; true if every workload is in it."""
    titles = ["Ingot", *(kind.title for kind in PEERS)]
    print(f"| Model | {' | '.join(f'{title}, µs' for title in titles)} | Speed-up over the faster |")
    print("|---|" + "--:|" * (len(titles) + 1), flush=True)
    ratios = []
    complete = True
    for workload in workloads:
        try:
            times = time_workload(workload, target, rounds)
        except BenchError as error:
            print(f"{workload.name}: {error}", file=sys.stderr)
            complete = False
            continue
        cells = " | ".join(
            f"{times[title]:,.{3 if times[title] < 1 else 2}f}" if title in times else "" for title in titles
        )
        ours = times.pop("Ingot")
        ratios.append(min(times.values()) / ours)
        print(f"| `{workload.name}` | {cells} | {ratios[-1]:.2f} |", flush=True)
    if ratios:
        print(f"| Geometric mean of {len(ratios)} |{' |' * len(titles)} {statistics.geometric_mean(ratios):.2f} |")
    return complete
