"""Checks that the contenders compute the same, before they are timed."""

from collections.abc import Callable, Sequence

import numpy as np

from emitted import Emitted, describe, dtype_of
from native import Array, BenchError
from peer import Arrays, Peer, Task
from workloads import Workload, made_up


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
