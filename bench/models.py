"""Ingot beside ONNX Runtime and OpenVINO, or beside LiteRT."""

import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from constants import with_constants
from emitted import Emitted, describe, dtype_of
from litert_peer import LiteRt
from native import Array, BenchError
from onnx_runtime import OnnxRuntime
from openvino_peer import OpenVino
from peer import Arrays, Peer, Task
from timing import median_microseconds
from workloads import Workload, constant_inputs, made_up

# The first one's answers decide whether Ingot's are right. Another is left out where it fails.
PEERS: Sequence[type[Peer]] = (OnnxRuntime, OpenVino)
TFLITE_PEERS: Sequence[type[Peer]] = (LiteRt,)


def check_agreement(name: str, ours: Array, theirs: Array, tolerance: float) -> None:
    if theirs.dtype.kind == "f":
        allowed = tolerance * np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        agree = np.allclose(ours, theirs, rtol=0, atol=allowed, equal_nan=True)
    else:
        agree = np.array_equal(ours, theirs)
    if not agree:
        raise BenchError(f"output {name} differs from Ingot's")


def check_codes(name: str, ours: Array, theirs: Array) -> None:
    """A layer that rounds otherwise is off by one code here and there. Later layers add to that, and a softmax
    magnifies it where two classes are close. So a few codes may be far off, but on average they are not."""
    distance = np.abs(ours.astype(np.float64) - theirs)
    codes = 256**ours.itemsize
    if distance.max(initial=0) > codes / 4 or distance.sum() > distance.size * codes / 32:
        raise BenchError(
            f"output {name} is up to {distance.max():.0f} codes from Ingot's, {distance.mean():.1f} on average"
        )


def check_stored_answers(workload: Workload, ours: Arrays) -> None:
    for (name, array), stored in zip(ours.items(), workload.expected, strict=False):
        try:
            check_agreement(name, array, stored.reshape(array.shape), workload.tolerance)
        except BenchError as error:
            raise BenchError(f"expected.npz: {error}") from error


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
        if peer.rounds_otherwise and theirs.dtype.kind in "iu" and theirs.itemsize <= 2:
            check_codes(name, ours[name], theirs)
        else:
            check_agreement(name, ours[name], theirs, tolerance)
    return peer


def time_workload(workload: Workload, peers: Sequence[type[Peer]], target: str, rounds: int) -> dict[str, float]:
    """Microseconds for each peer that runs the workload, by its title, and for `Ingot`."""
    if workload.is_tflite():
        ports = describe(replace(workload, inputs={}), "portable")["inputs"]
        workload = workload.with_input_names([port["name"] for port in ports])
    ingot = Emitted(workload, target)
    task, steps, ours = (same_hop if "--stream" in workload.flags else same_steps)(workload, ingot)
    if workload.is_tflite() and "--stream" not in workload.flags:
        check_stored_answers(workload, ours)
    contenders: dict[str, Emitted | Peer] = {"Ingot": ingot}
    with tempfile.TemporaryDirectory() as folder:
        trial = with_constants(task, constant_inputs(workload), Path(folder)), steps, ours
        for kind in peers:
            try:
                contenders[kind.title] = checked_peer(kind, trial, workload.tolerance)
            except BenchError as error:
                if kind is peers[0]:
                    raise BenchError(f"{kind.title}: {error}") from error
                print(f"{workload.name}: {kind.title} is left out: {error}"[:400], file=sys.stderr)
    return dict(zip(contenders, median_microseconds(list(contenders.values()), rounds), strict=True))


def compare_with_peers(
    workloads: Iterable[Workload], target: str, rounds: int, peers: Sequence[type[Peer]] = PEERS
) -> bool:
    """Print a table; true if every workload is in it."""
    titles = ["Ingot", *(kind.title for kind in peers)]
    ratio = "Speed-up over the faster" if len(peers) > 1 else "Speed-up"
    print(f"| Model | {' | '.join(f'{title}, µs' for title in titles)} | {ratio} |")
    print("|---|" + "--:|" * (len(titles) + 1), flush=True)
    ratios = []
    complete = True
    for workload in workloads:
        try:
            times = time_workload(workload, peers, target, rounds)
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


def compare_models(workloads: Sequence[Workload], target: str, rounds: int) -> bool:
    """Print a table for each format that there are models of; true if every workload is in one."""
    complete = True
    for tflite, peers in ((False, PEERS), (True, TFLITE_PEERS)):
        if some := [workload for workload in workloads if workload.is_tflite() == tflite]:
            complete &= compare_with_peers(some, target, rounds, peers)
            print()
    return complete
